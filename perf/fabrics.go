package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/launch"
	"github.com/tandem-platform/tandem/perf/internal/fabrics"
)

// fabricsRun compares each fabric with its broker's bare client.
type fabricsRun struct {
	names    []string
	rate     float64
	duration time.Duration
	log      bool
	table    *tabwriter.Writer
}

func fabricsCommand() *cobra.Command {
	var r fabricsRun
	command := &cobra.Command{
		Use: "fabrics", Short: "Compare each fabric's throughput and latency with its broker's bare client", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return r.run(command.Context(), command.OutOrStdout()) },
	}
	var names []string
	for _, kind := range fabrics.All() {
		names = append(names, kind.Name)
	}
	command.Flags().StringSliceVar(&r.names, "brokers", names, "which to run")
	command.Flags().Float64Var(&r.rate, "rate", 2000, "messages a second at which latency is measured")
	command.Flags().DurationVar(&r.duration, "duration", 3*time.Second, "of each trial flat out; one for latency takes half")
	command.Flags().BoolVar(&r.log, "log", false, "show the logs of brokers and nodes")
	return command
}

func fabricsChildCommand() *cobra.Command {
	return &cobra.Command{
		Use: fabrics.ChildCommand, Hidden: true, DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) error { return fabrics.RunChild(command.Context(), args) },
	}
}

func (r *fabricsRun) run(ctx context.Context, stdout io.Writer) error {
	if r.rate < 10 || r.duration < time.Second/2 {
		return errors.New("--rate must be at least 10, and --duration at least 500ms")
	}
	r.table = tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
	defer r.table.Flush() //nolint:errcheck // what has been measured is shown even after a failure
	fmt.Fprintf(r.table, "broker\tpath\tbare /s\tTandem /s\tratio\tbare p50, p99 ms\tTandem p50, p99 ms (at %v/s)\n", r.rate)
	all := fabrics.All()
	for _, name := range r.names {
		i := slices.IndexFunc(all, func(kind fabrics.Kind) bool { return kind.Name == name })
		if i < 0 {
			return fmt.Errorf("--brokers: there is no %q; see --help", name)
		} else if missing := all[i].Find(); missing != nil {
			fmt.Fprintf(r.table, "%s\t%v\n", name, missing)
		} else if err := r.compare(ctx, all[i]); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (r *fabricsRun) compare(ctx context.Context, kind fabrics.Kind) error {
	dir, err := os.MkdirTemp("", "fabrics-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	log := io.Discard
	if r.log {
		log = os.Stderr
	}
	group, ctx := launch.NewGroup(ctx, log)
	defer group.Close()
	bench, err := fabrics.NewBench(ctx, kind, group, dir)
	if err != nil {
		return err
	}
	// Latency goes first, while the broker has nothing left to write out.
	var results [8]fabrics.Result
	for i := range results {
		trial := fabrics.Trial{Bare: i%2 == 0, Relayed: i/2%2 == 1, Duration: r.duration}
		if i < len(results)/2 {
			trial.Rate, trial.Duration = r.rate, r.duration/2
		}
		fmt.Fprintf(os.Stderr, "%s: %+v\n", kind.Name, trial)
		if results[i], err = bench.Run(ctx, trial); err != nil {
			return err
		}
	}
	r.writeRow(kind.Name, "one topic", results[0:2], results[4:6])
	r.writeRow(kind.Name, "through a pair", results[2:4], results[6:8])
	return nil
}

// writeRow takes the bare client's results first.
func (r *fabricsRun) writeRow(broker, path string, paced, flatOut []fabrics.Result) {
	fmt.Fprintf(r.table, "%s\t%s\t%.0f\t%.0f\t%.2f", broker, path, flatOut[0].PerSecond, flatOut[1].PerSecond, flatOut[1].PerSecond/flatOut[0].PerSecond)
	for _, result := range paced {
		fmt.Fprintf(r.table, "\t%.2f, %.1f", result.Latency.At(50).Seconds()*1000, result.Latency.At(99).Seconds()*1000)
	}
	fmt.Fprintln(r.table)
}
