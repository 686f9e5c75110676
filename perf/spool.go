package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/perf/internal/bank"
	"github.com/tandem-platform/tandem/perf/internal/report"
)

// spoolRun compares senders with and without a spool. Each sender is a process of its own, so that its memory can be told.
type spoolRun struct {
	rounds    int
	messages  uint64
	backlogMB int64
	accounts  uint64

	group *launch.Group
	dir   string
	pair  launch.Pair
	money int64
}

func spoolCommand() *cobra.Command {
	var r spoolRun
	command := &cobra.Command{Use: "spool", Short: "Measure a sender with a spool beside an ordinary one"}
	flags := command.Flags()
	flags.IntVar(&r.rounds, "rounds", 5, "how many bursts each kind of sender sends, by turns")
	flags.Uint64Var(&r.messages, "messages", 10_000_000, "deposits in each burst, sent flat out")
	flags.Int64Var(&r.backlogMB, "backlog-mb", 1000, "the backlog to spool with no app in reach, and then to drain")
	flags.Uint64Var(&r.accounts, "accounts", 100_000, "how many accounts the deposits are scattered over")
	return measuring(command, r.run)
}

func (r *spoolRun) run(ctx context.Context, table io.Writer) error {
	if r.rounds < 1 || r.messages == 0 || r.backlogMB < 1 || r.accounts == 0 {
		return errors.New("--rounds, --messages, --backlog-mb and --accounts must be over 0")
	}
	return launch.Run(ctx, os.Stderr, func(ctx context.Context, group *launch.Group, dir string) error {
		r.group, r.dir = group, dir
		return r.measure(ctx, table)
	})
}

func (r *spoolRun) measure(ctx context.Context, table io.Writer) (err error) {
	r.pair, err = startBank(ctx, r.group, r.dir, noFailover)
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
	fmt.Fprintln(table, "sender\tmessages\tmedian a second\tleast to most\tof ordinary\tpeak memory\tprocessor time for each")
	ordinary.print(table, "ordinary", ordinary)
	spooled.print(table, "with a spool", ordinary)
	filled.print(table, fmt.Sprintf("spooling %d MB with no app", r.backlogMB), ordinary)
	drained.print(table, "opening and draining that", ordinary)
	return nil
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
	nowhere := r.group.Address()
	job := burstJob{App: nowhere, Spool: filepath.Join(r.dir, "backlog"), FillBytes: r.backlogMB * 1e6}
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
	sender, err := r.group.Start("sender", func(line []byte) { lines <- string(line) }, launch.Self(), "spool-sender", string(text))
	if err != nil {
		return burst{}, err
	}
	defer sender.Kill()
	line, err := pace.Receive(ctx, lines)
	if err != nil {
		return burst{}, err
	}
	var result burst
	err = json.Unmarshal([]byte(line), &result)
	result.peakBytes, result.cpu = sender.Usage()
	r.money += int64(result.Messages)
	return result, err
}

type bursts []burst

// rates returns the spread of the bursts' messages a second.
func (all bursts) rates() report.Spread[float64] {
	return report.SpreadOf(all, func(b burst) float64 { return float64(b.Messages) / b.Took.Seconds() })
}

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
		name, all[0].Messages, rates.Median/1e6, rates.Min/1e6, rates.Max/1e6,
		rates.Median/baseline.rates().Median, float64(peak)/1e6, float64(cpu)/float64(messages))
}
