package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/perf/internal/report"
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
	demo := exec.CommandContext(ctx, program, "demo", "--json", "--direct", "--shards=2", "--reshard=3", "--warmup=1s",
		fmt.Sprint("--vehicles=", vehicles), fmt.Sprint("--rate=", r.rate), fmt.Sprint("--duration=", r.duration))
	var logged bytes.Buffer
	demo.Stderr = io.MultiWriter(&logged, log)
	demo.Cancel = func() error { return demo.Process.Signal(os.Interrupt) }
	demo.WaitDelay = 15 * time.Second // for it to stop its nodes
	output, err := demo.Output()
	if err != nil {
		return reshardSample{}, fmt.Errorf("geofence demo: %w\n%s", err, &logged)
	}
	line := pauseLine.FindStringSubmatch(logged.String())
	if line == nil {
		return reshardSample{}, fmt.Errorf("geofence demo has not reported a reshard:\n%s", &logged)
	}
	pause, err := time.ParseDuration(line[1])
	if err != nil {
		return reshardSample{}, err
	}
	var result struct {
		GapMillis float64 `json:"longest_gap_ms"`
	}
	err = json.Unmarshal(output, &result)
	return reshardSample{pause: pause, gap: time.Duration(result.GapMillis * float64(time.Millisecond))}, err
}
