package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/perf/internal/bank"
)

// spoolRun compares senders with and without a spool. Each sender is a process of its own, so that its memory can be told.
type spoolRun struct {
	rounds    int
	messages  uint64
	backlogMB int64
	accounts  uint64

	group   *launch.Group
	program string
	dir     string
	pair    launch.Pair
	money   int64
}

func spoolCommand() *cobra.Command {
	var r spoolRun
	command := &cobra.Command{
		Use: "spool", Short: "Measure a sender with a spool beside an ordinary one", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return r.run(command.Context(), command.OutOrStdout()) },
	}
	flags := command.Flags()
	flags.IntVar(&r.rounds, "rounds", 5, "how many bursts each kind of sender sends, by turns")
	flags.Uint64Var(&r.messages, "messages", 10_000_000, "deposits in each burst, sent flat out")
	flags.Int64Var(&r.backlogMB, "backlog-mb", 1000, "the backlog to spool with no app in reach, and then to drain")
	flags.Uint64Var(&r.accounts, "accounts", 100_000, "how many accounts the deposits are scattered over")
	command.AddCommand(spoolSenderCommand())
	return command
}

func (r *spoolRun) run(ctx context.Context, stdout io.Writer) error {
	if r.rounds < 1 || r.messages == 0 || r.backlogMB < 1 || r.accounts == 0 {
		return errors.New("--rounds, --messages, --backlog-mb and --accounts must be over 0")
	}
	r.group, ctx = launch.NewGroup(ctx, os.Stderr)
	defer r.group.Close()
	err := r.startBank(ctx)
	if err != nil {
		return err
	}
	ordinary, spooled, err := r.measureBursts(ctx)
	if err != nil {
		return err
	}
	filled, drained, err := r.measureBacklog(ctx)
	if err != nil {
		return err
	}
	err = bank.CheckMoney(ctx, r.pair.Addresses(), r.money)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "sender\tmessages\tmedian a second\tleast to most\tof ordinary\tpeak memory\tprocessor time for each")
	ordinary.print(table, "ordinary", ordinary)
	spooled.print(table, "with a spool", ordinary)
	filled.print(table, fmt.Sprintf("spooling %d MB with no app", r.backlogMB), ordinary)
	drained.print(table, "opening and draining that", ordinary)
	return table.Flush()
}

func (r *spoolRun) startBank(ctx context.Context) (err error) {
	r.program, err = os.Executable()
	if err != nil {
		return err
	}
	r.dir, err = r.group.TempDir()
	if err != nil {
		return err
	}
	// A busy machine is no reason for a failover.
	r.pair, err = r.group.NewPair("bank", r.dir, r.program, "bank", "--log-level=warn", "--timeout=5s")
	if err != nil {
		return err
	}
	return r.pair.Start(ctx)
}

func (r *spoolRun) measureBursts(ctx context.Context) (ordinary, spooled bursts, err error) {
	var results [2]bursts
	spools := [2]string{"", filepath.Join(r.dir, "spool")}
	for round := range r.rounds {
		for turn := range spools {
			kind := (round + turn) % len(spools)
			result, err := r.send(ctx, burstJob{App: r.pair.Addresses(), Spool: spools[kind], Messages: r.messages})
			if err != nil {
				return nil, nil, err
			}
			results[kind] = append(results[kind], result)
		}
	}
	return results[0], results[1], nil
}

func (r *spoolRun) measureBacklog(ctx context.Context) (filled, drained bursts, err error) {
	nowhere, err := r.group.Addresses(1)
	if err != nil {
		return nil, nil, err
	}
	job := burstJob{App: nowhere[0], Spool: filepath.Join(r.dir, "backlog"), FillBytes: r.backlogMB * 1e6}
	filling, err := r.send(ctx, job)
	if err != nil {
		return nil, nil, err
	}
	draining, err := r.send(ctx, burstJob{App: r.pair.Addresses(), Spool: job.Spool})
	draining.Messages = filling.Messages
	return bursts{filling}, bursts{draining}, err
}

// send runs one sender to its end.
func (r *spoolRun) send(ctx context.Context, job burstJob) (burst, error) {
	job.Accounts = r.accounts
	text, err := json.Marshal(job)
	if err != nil {
		return burst{}, err
	}
	lines := make(chan string, 1)
	sender, err := r.group.Start("sender", func(line []byte) { lines <- string(line) }, r.program, "spool", "sender", string(text))
	if err != nil {
		return burst{}, err
	}
	defer sender.Kill()
	var result burst
	select {
	case line := <-lines:
		err = json.Unmarshal([]byte(line), &result)
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	result.peakBytes, result.cpu = sender.Usage()
	r.money += int64(result.Messages)
	return result, err
}

type bursts []burst

// rates returns the messages a second of each burst, sorted.
func (all bursts) rates() []float64 {
	var rates []float64
	for _, b := range all {
		rates = append(rates, float64(b.Messages)/b.Took.Seconds())
	}
	slices.Sort(rates)
	return rates
}

func (all bursts) median() float64 { return all.rates()[len(all)/2] }

func (all bursts) print(table io.Writer, name string, baseline bursts) {
	var peak int64
	var cpu time.Duration
	var messages uint64
	for _, b := range all {
		peak = max(peak, b.peakBytes)
		cpu += b.cpu
		messages += b.Messages
	}
	rates := all.rates()
	fmt.Fprintf(table, "%s\t%d\t%.2fM\t%.2fM to %.2fM\t%.2f\t%.0f MB\t%.0f ns\n",
		name, all[0].Messages, all.median()/1e6, rates[0]/1e6, rates[len(rates)-1]/1e6,
		all.median()/baseline.median(), float64(peak)/1e6, float64(cpu)/float64(messages))
}
