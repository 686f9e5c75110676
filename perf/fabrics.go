package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/perf/internal/fabrics"
	"github.com/tandem-platform/tandem/perf/internal/report"
)

// fabricsRun compares each fabric with its broker's bare client.
type fabricsRun struct {
	names    []string
	runs     int
	rate     float64
	duration time.Duration
	log      bool
	table    io.Writer
}

func fabricsCommand() *cobra.Command {
	var r fabricsRun
	command := &cobra.Command{Use: "fabrics", Short: "Compare each fabric's throughput and latency with its broker's bare client"}
	var names []string
	for _, kind := range fabrics.All() {
		names = append(names, kind.Name)
	}
	command.Flags().StringSliceVar(&r.names, "brokers", names, "which to run")
	command.Flags().IntVar(&r.runs, "runs", 5, "of each trial flat out, in turn with the bare client")
	command.Flags().Float64Var(&r.rate, "rate", 2000, "messages a second at which latency is measured")
	command.Flags().DurationVar(&r.duration, "duration", 3*time.Second, "of each trial")
	command.Flags().BoolVar(&r.log, "log", false, "show the logs of brokers and nodes")
	return measuring(command, r.run)
}

func (r *fabricsRun) run(ctx context.Context, table io.Writer) error {
	if r.runs < 1 || r.rate < 10 || r.duration < time.Second/2 {
		return errors.New("--runs must be at least 1, --rate at least 10, and --duration at least 500ms")
	}
	r.table = table
	fmt.Fprintf(r.table, "broker\tpath\tbare /s\tTandem /s\tratio in each turn\tbare p50, p99 ms\tTandem p50, p99 ms (at %v/s)\n", r.rate)
	all := fabrics.All()
	for _, name := range r.names {
		i := slices.IndexFunc(all, func(kind fabrics.Kind) bool { return kind.Name == name })
		if i < 0 {
			return fmt.Errorf("--brokers: there is no %q; see --help", name)
		} else if missing := all[i].Find(); missing != nil {
			fmt.Fprintf(r.table, "%s\t%v\n", name, missing)
			continue
		}
		err := launch.Run(ctx, logIf(r.log), func(ctx context.Context, group *launch.Group, dir string) error {
			return r.compare(ctx, all[i], group, dir)
		})
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (r *fabricsRun) compare(ctx context.Context, kind fabrics.Kind, group *launch.Group, dir string) error {
	bench, err := fabrics.NewBench(ctx, kind, group, dir)
	if err != nil {
		return err
	}
	// Latency goes first, while the broker has nothing left to write out.
	var paced [2]fabricTurn
	var flatOut [2][]fabricTurn
	paths := []string{"one topic", "through a pair"}
	for i := range paths {
		if paced[i], err = takeTurn(ctx, bench, fabrics.Trial{Relayed: i == 1, Rate: r.rate, Duration: r.duration}); err != nil {
			return err
		}
	}
	for run := range r.runs {
		fmt.Fprintf(os.Stderr, "%s: run %d of %d\n", kind.Name, run+1, r.runs)
		for i := range paths {
			turn, err := takeTurn(ctx, bench, fabrics.Trial{Relayed: i == 1, Bare: run%2 == 0, Duration: r.duration})
			if err != nil {
				return err
			}
			flatOut[i] = append(flatOut[i], turn)
		}
	}
	for i, path := range paths {
		r.writeRow(kind.Name, path, paced[i], flatOut[i])
	}
	return nil
}

// fabricTurn is one trial of each client, back to back.
type fabricTurn struct{ bare, tandem fabrics.Result }

// takeTurn starts with the client that the trial names.
func takeTurn(ctx context.Context, bench *fabrics.Bench, trial fabrics.Trial) (turn fabricTurn, err error) {
	for range 2 {
		result := &turn.tandem
		if trial.Bare {
			result = &turn.bare
		}
		if *result, err = bench.Run(ctx, trial); err != nil {
			return turn, fmt.Errorf("%+v: %w", trial, err)
		}
		trial.Bare = !trial.Bare
	}
	return turn, nil
}

func (r *fabricsRun) writeRow(broker, path string, paced fabricTurn, flatOut []fabricTurn) {
	bare := report.SpreadOf(flatOut, func(t fabricTurn) float64 { return t.bare.PerSecond })
	tandem := report.SpreadOf(flatOut, func(t fabricTurn) float64 { return t.tandem.PerSecond })
	ratio := report.SpreadOf(flatOut, func(t fabricTurn) float64 { return t.tandem.PerSecond / t.bare.PerSecond })
	fmt.Fprintf(r.table, "%s\t%s\t%s\t%s\t%.2f (%.2f to %.2f)", broker, path, report.Number(bare.Median), report.Number(tandem.Median), ratio.Median, ratio.Min, ratio.Max)
	for _, result := range []fabrics.Result{paced.bare, paced.tandem} {
		fmt.Fprintf(r.table, "\t%.2f, %.1f", result.Latency.At(50).Seconds()*1000, result.Latency.At(99).Seconds()*1000)
	}
	fmt.Fprintln(r.table)
}
