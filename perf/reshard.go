package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/perf/internal/demo"
	"github.com/tandem-platform/tandem/perf/internal/report"
	"github.com/tandem-platform/tandem/perf/internal/trial"
)

// pauseLine is how "geofence demo --reshard" reports its reshard.
var pauseLine = regexp.MustCompile(`copied \d+ kB in a pause of (\S+)`)

// reshardRun times the pause in which the geofence demo grows from two shards to three.
type reshardRun struct {
	baseline string
	vehicles []int
	rate     int
	runs     int
	duration time.Duration
}

// reshardSample is one run.
type reshardSample struct {
	pause time.Duration // by the coordinator's clock
	gap   time.Duration // the longest that the sender went without an ack
}

func reshardCommand() *cobra.Command {
	var r reshardRun
	command := &cobra.Command{Use: "reshard", Short: "Time the pause of a reshard, under load"}
	flags := command.Flags()
	flags.StringVar(&r.baseline, "baseline", "", "the geofence `PROGRAM` of another release, to take turns with")
	flags.IntSliceVar(&r.vehicles, "vehicles", []int{100_000, 1_000_000}, "the sizes of fleet")
	flags.IntVar(&r.rate, "rate", 100_000, "updates a second")
	flags.IntVar(&r.runs, "runs", 5, "how many runs of each")
	flags.DurationVar(&r.duration, "duration", 4*time.Second, "of each run's load")
	return withProgram(command, "geofence", func(program string, table, log io.Writer) error {
		return r.run(command.Context(), program, table, log)
	})
}

func (r *reshardRun) run(ctx context.Context, program string, table, log io.Writer) error {
	if r.runs < 1 {
		return errors.New("--runs must be at least 1")
	}
	programs := []string{program}
	if r.baseline != "" {
		programs = append(programs, r.baseline)
	}
	names := []string{"this tree", "baseline"}
	fmt.Fprintln(table, "vehicles\tbuild\tpause, ms\tlongest gap in acks, ms")
	for _, vehicles := range r.vehicles {
		samples := make([][]reshardSample, len(programs))
		for turn := range r.runs * len(programs) {
			build := turn % len(programs)
			sample, err := r.measure(ctx, programs[build], vehicles, log)
			if err != nil {
				return fmt.Errorf("%s: %w", names[build], err)
			}
			samples[build] = append(samples[build], sample)
		}
		for build, taken := range samples {
			pause := report.SpreadOf(taken, func(s reshardSample) int64 { return s.pause.Milliseconds() })
			gap := report.SpreadOf(taken, func(s reshardSample) int64 { return s.gap.Milliseconds() })
			fmt.Fprintf(table, "%d\t%s\t%v\t%v\n", vehicles, names[build], pause, gap)
		}
	}
	return nil
}

// measure runs the demo once. The demo fails if an update is lost or repeated.
func (r *reshardRun) measure(ctx context.Context, program string, vehicles int, log io.Writer) (reshardSample, error) {
	var logged bytes.Buffer
	t := trial.Trial{Vehicles: vehicles, Routes: 1000, Rate: float64(r.rate), Warmup: time.Second, Duration: r.duration, Dir: os.TempDir(), Log: io.MultiWriter(&logged, log)}
	printed, err := demo.Exec(ctx, program, t, "--direct", "--shards=2", "--reshard=3")
	if err != nil {
		return reshardSample{}, fmt.Errorf("%w\n%s", err, &logged)
	}
	line := pauseLine.FindStringSubmatch(logged.String())
	if line == nil {
		return reshardSample{}, fmt.Errorf("geofence demo has not reported a reshard:\n%s", &logged)
	}
	pause, err := time.ParseDuration(line[1])
	return reshardSample{pause: pause, gap: time.Duration(printed.GapMillis * float64(time.Millisecond))}, err
}
