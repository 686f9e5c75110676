package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/load"
	"github.com/tandem-platform/tandem/perf/internal/relay"
)

// sample is one run's figures, named as "geofence demo --json" names them.
type sample struct {
	Rate    int64        `json:"updates_per_second"`
	Latency load.Summary `json:"latency_us"`
	PeakMB  int64        `json:"processor_peak_mb"`
}

type speedOptions struct {
	vehicles uint64
	rates    []float64
	runs     int
	duration time.Duration
}

func speedCommand() *cobra.Command {
	var o speedOptions
	command := &cobra.Command{
		Use: "speed", Short: "Run the geofencing demo and the bare relay in turn, under the same load", Args: cobra.NoArgs, PreRun: oneThread,
		RunE: func(command *cobra.Command, _ []string) error { return o.run(command.Context(), command.OutOrStdout()) },
	}
	command.Flags().Uint64Var(&o.vehicles, "vehicles", 100_000, "how many vehicles, or keys")
	command.Flags().Float64SliceVar(&o.rates, "rates", []float64{0, 130_000}, "updates a second; 0 is flat out")
	command.Flags().IntVar(&o.runs, "runs", 5, "runs of each")
	command.Flags().DurationVar(&o.duration, "duration", 10*time.Second, "of each run")
	return command
}

func (o speedOptions) run(ctx context.Context, stdout io.Writer) error {
	if o.runs < 1 || o.vehicles < 1 {
		return fmt.Errorf("--runs and --vehicles must be at least 1, not %d and %d", o.runs, o.vehicles)
	}
	dir, err := os.MkdirTemp("", "perf-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	geofence := filepath.Join(dir, "geofence")
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", geofence, "github.com/tandem-platform/tandem/apps/geofence").CombinedOutput(); err != nil {
		return fmt.Errorf("building geofence: %w\n%s", err, output)
	}
	table := tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "load\tsystem\tupdates/s\tp50 µs\tp99 µs\tprocessor MB")
	for _, rate := range o.rates {
		var relays, tandems []sample
		for i := range o.runs {
			fmt.Fprintf(os.Stderr, "rate %v, run %d of %d\n", rate, i+1, o.runs)
			bare, err := o.measureRelay(ctx, rate)
			if err != nil {
				return err
			}
			tandem, err := o.measureDemo(ctx, geofence, rate)
			if err != nil {
				return err
			}
			relays, tandems = append(relays, bare), append(tandems, tandem)
		}
		compare(table, rate, relays, tandems)
	}
	return table.Flush()
}

func (o speedOptions) measureRelay(ctx context.Context, rate float64) (sample, error) {
	program, err := os.Executable()
	if err != nil {
		return sample{}, err
	}
	run := load.NewRun(rate, o.duration)
	if err := relay.Measure(ctx, program, o.vehicles, run); err != nil {
		return sample{}, err
	}
	return sample{Rate: int64(run.Progress().Rate()), Latency: run.Latency().Summary()}, nil
}

func (o speedOptions) measureDemo(ctx context.Context, geofence string, rate float64) (s sample, err error) {
	demo := exec.CommandContext(ctx, geofence, "demo", "--json", fmt.Sprint("--vehicles=", o.vehicles), fmt.Sprint("--rate=", rate), fmt.Sprint("--duration=", o.duration))
	var log bytes.Buffer
	demo.Stderr, demo.Cancel = &log, func() error { return demo.Process.Signal(os.Interrupt) }
	output, err := demo.Output()
	if err != nil {
		return s, fmt.Errorf("geofence demo: %w\n%s", err, &log)
	}
	return s, json.Unmarshal(output, &s)
}

func compare(table io.Writer, rate float64, relays, tandems []sample) {
	label := fmt.Sprintf("%.0f/s", rate)
	if rate == 0 {
		label = "flat out"
	}
	bare, tandem, ratio := label+"\tbare relay", label+"\tTandem", label+"\tratio"
	for _, figure := range []func(sample) int64{
		func(s sample) int64 { return s.Rate }, func(s sample) int64 { return s.Latency.P50 }, func(s sample) int64 { return s.Latency.P99 },
	} {
		theirs, ours := spreadOf(relays, figure), spreadOf(tandems, figure)
		bare, tandem = bare+"\t"+theirs.String(), tandem+"\t"+ours.String()
		ratio += fmt.Sprintf("\t%.2f", float64(ours.median())/float64(theirs.median()))
	}
	fmt.Fprintf(table, "%s\t\n%s\t%v\n%s\t\n", bare, tandem, spreadOf(tandems, func(s sample) int64 { return s.PeakMB }), ratio)
}

// relayCommands are the relay's own processes.
func relayCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use: "relay-backup ADDR FILE", Hidden: true, Args: cobra.ExactArgs(2), PreRun: oneThread,
		RunE: func(_ *cobra.Command, args []string) error { return relay.Backup(args[0], args[1]) },
	}, {
		Use: "relay-primary ADDR FILE BACKUP", Hidden: true, Args: cobra.ExactArgs(3), PreRun: oneThread,
		RunE: func(command *cobra.Command, args []string) error {
			backup, err := relay.Dial(command.Context(), args[2])
			if err != nil {
				return err
			}
			return relay.Primary(args[0], args[1], backup)
		},
	}}
}
