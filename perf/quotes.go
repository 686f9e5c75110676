package main

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/perf/internal/fabrics"
	"github.com/tandem-platform/tandem/perf/internal/quotes"
	"github.com/tandem-platform/tandem/perf/internal/report"
)

func quotesCommand() *cobra.Command {
	command := &cobra.Command{Use: "quotes", Short: "Measure the start, the latency and the back-test of quotes"}
	var trial quotes.Delivery
	publishers := command.Flags().IntSlice("publishers", []int{1, 20}, "how many there are in each trial of latency")
	command.Flags().Float64Var(&trial.Rate, "rate", 1000, "bars a second, from all of them")
	command.Flags().DurationVar(&trial.Duration, "duration", 10*time.Second, "of each trial of latency")
	starts := command.Flags().Int("starts", 5, "how many times to time a first result")
	bars := command.Flags().Int("bars", 25_000_000, "how many to replay; 0 for none")
	return withProgram(command, "quotes", func(program string, table, log io.Writer) (err error) {
		if trial.Rate < 1 || trial.Rate > 1e5 || trial.Duration <= 0 || *bars != 0 && *bars < 5000 {
			return errors.New("--rate must be from 1 to 100,000, --duration above zero, and --bars at least 5,000")
		}
		ctx, bench := command.Context(), quotes.Bench{Program: program, Log: log}
		for range *starts {
			took, err := bench.FirstResult(ctx)
			if err != nil {
				return err
			}
			fmt.Fprintf(table, "first result\t%v\n", took.Round(time.Millisecond))
		}
		for _, trial.Broker = range []fabrics.Kind{fabrics.Tandemq(), fabrics.NSQ()} {
			if missing := trial.Broker.Find(); missing != nil {
				fmt.Fprintf(table, "%s\t%v\n", trial.Broker.Name, missing)
				continue
			}
			for _, count := range *publishers {
				trial.Publishers = max(count, 1)
				latency, err := bench.Latency(ctx, trial)
				if err != nil {
					return err
				}
				fmt.Fprintf(table, "%s, %d publishers\tp50 %.2f ms\tp99 %.1f ms\n", trial.Broker.Name, trial.Publishers, latency.At(50).Seconds()*1000, latency.At(99).Seconds()*1000)
			}
		}
		if *bars == 0 {
			return nil
		}
		size, err := bench.Replays(ctx, *bars, func(r quotes.Replay) {
			fmt.Fprintf(table, "%d bars %s\t%.1f s\t%s /s\t%.0f MB\n", r.Bars, r.What, r.Took.Seconds(), report.Number(float64(r.Bars)/r.Took.Seconds()), float64(r.PeakBytes)/1e6)
		})
		fmt.Fprintf(table, "as CSV\t%.2f GB\n", float64(size)/1e9)
		return err
	})
}
