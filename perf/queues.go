package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/perf/internal/queues"
	"github.com/tandem-platform/tandem/perf/internal/report"
)

func queuesCommand() *cobra.Command {
	command := &cobra.Command{Use: "queues", Short: "Compare tandemq's Kestrel and SQS with beanstalkd, RabbitMQ and Celery"}
	var all []string
	for _, system := range queues.Systems() {
		all = append(all, system.Name)
	}
	var trial queues.Trial
	names := command.Flags().StringSlice("systems", all, "which to run")
	pairs := command.Flags().IntSlice("pairs", []int{1, 10, 100, 1000, 5000}, "how many producers, each with a consumer")
	command.Flags().Float64Var(&trial.Rate, "rate", 500, "messages a second at which latency is measured")
	command.Flags().DurationVar(&trial.Duration, "duration", 3*time.Second, "of each measurement")
	return withProgram(command, "tandemq", func(tandemq string, table, log io.Writer) error {
		if trial.Tandemq, trial.Log = tandemq, log; len(*pairs) == 0 || slices.Min(*pairs) < 1 || slices.Max(*pairs) > 8000 || trial.Rate < 1 || trial.Duration <= 0 {
			return errors.New("--pairs must be from 1 to 8,000, --rate at least 1, and --duration above zero")
		} else if i := slices.IndexFunc(*names, func(name string) bool { return !slices.Contains(all, name) }); i >= 0 {
			return fmt.Errorf("--systems: there is no %q; see --help", (*names)[i])
		}
		fmt.Fprintf(table, "connections\tsystem\tmessages /s\tover the first\tp50, p99 ms (at %v/s)\n", trial.Rate)
		var failures []error
		for _, trial.Pairs = range *pairs {
			failures = append(failures, compareQueues(command, trial, *names, table))
		}
		return errors.Join(failures...)
	})
}

func compareQueues(command *cobra.Command, trial queues.Trial, names []string, table io.Writer) (failures error) {
	var first float64
	for _, system := range queues.Systems() {
		if !slices.Contains(names, system.Name) || system.MaxPairs > 0 && trial.Pairs > system.MaxPairs || command.Context().Err() != nil {
			continue
		}
		fmt.Fprintf(table, "%d\t%s\t", 2*trial.Pairs, system.Name)
		fmt.Fprintln(os.Stderr, 2*trial.Pairs, system.Name)
		if missing := system.Find(); missing != nil {
			fmt.Fprintf(table, "\t\t%v\n", missing)
			continue
		}
		result, err := trial.Run(command.Context(), system)
		if err != nil {
			fmt.Fprintln(table, "\t\tfailed")
			failures = errors.Join(failures, fmt.Errorf("%s, with %d connections: %w", system.Name, 2*trial.Pairs, err))
			continue
		} else if first == 0 {
			first = result.PerSecond
		}
		latency := "cannot keep up"
		if result.Latency != nil {
			latency = fmt.Sprintf("%.2f, %.1f", result.Latency.At(50).Seconds()*1000, result.Latency.At(99).Seconds()*1000)
		}
		fmt.Fprintf(table, "%s\t%.2f\t%s\n", report.Number(result.PerSecond), result.PerSecond/first, latency)
	}
	return failures
}

func streamsCommand() *cobra.Command {
	command := &cobra.Command{Use: "streams", Short: "Measure tandemq's streams, and its memory, as a backlog grows"}
	var trial queues.Log
	sizes := command.Flags().UintSlice("records", []uint{10_000_000, 50_000_000}, "the sizes to measure at")
	command.Flags().BoolVar(&trial.Paired, "pair", false, "run a pair, in place of one node that fsyncs each batch")
	return withProgram(command, "tandemq", func(tandemq string, table, log io.Writer) error {
		trial.Tandemq, trial.Log = tandemq, log
		for i, size := range *sizes {
			if trial.Sizes = append(trial.Sizes, uint64(size)); size < 10_000 || i > 0 && size < 2*(*sizes)[i-1] {
				return errors.New("--records must start from 10,000, and at least double each time")
			}
		}
		fmt.Fprintln(table, "records\tinserts /s\tall the way\tover a bare file\treads /s\tseek\trestart\tMB idle\twith 100 readers\tat most")
		return trial.Run(command.Context(), func(r queues.LogResult) {
			fmt.Fprintf(table, "%d\t%s\t%s\t%.2f\t%s\t%v\t%v\t%.1f\t%.1f\t%.1f\n", r.Records, report.Number(r.Inserts), report.Number(r.Sustained), r.Inserts/max(r.FileWrites, 1), report.Number(r.Reads),
				r.Seek.Round(10*time.Microsecond), r.Restart.Round(time.Millisecond), float64(r.IdleBytes)/1e6, float64(r.LiveBytes)/1e6, float64(r.PeakBytes)/1e6)
		})
	})
}
