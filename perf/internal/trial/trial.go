// Package trial says what one run of one system is, and what comes of it.
package trial

import (
	"context"
	"io"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/workload"
	"github.com/tandem-platform/tandem/internal/load"
)

// System is something that can be measured.
type System interface {
	// Prepare finds or builds its programs, once, and may keep them in dir.
	// The error is a *tools.MissingError if one is not installed.
	Prepare(ctx context.Context, dir string) (version string, err error)

	// Run starts the system afresh, drives it, and ends its processes.
	// It fails if the alerts are not exactly those of the plan.
	Run(ctx context.Context, t Trial) (Result, error)
}

// FlatOut is the rate of a load that is sent as fast as it is taken.
const FlatOut = 0

// Trial is one run.
type Trial struct {
	Vehicles, Routes int
	Rate             float64
	Warmup, Duration time.Duration

	Dir string    // empty, for the system's files
	Log io.Writer // for its processes' output; safe for concurrent use
}

// Result is what a run measured, after its warm-up.
type Result struct {
	Elapsed      time.Duration   // until the last ack
	AckLatency   *load.Histogram // of every update
	AlertLatency *load.Histogram // nil if the system raises no alerts

	// Of the primary process; zero where the operating system does not tell.
	Cores     float64
	PeakBytes int64
}

// Rate returns the updates acked per second.
func (r Result) Rate() float64 {
	return float64(r.AckLatency.Count()) / max(r.Elapsed, time.Microsecond).Seconds()
}

// KeptUp reports whether a system sustained the trial's rate. One that cannot
// either holds the generator back, or is left with a queue at the end.
func (t Trial) KeptUp(r Result) bool {
	const (
		leastShare  = 0.98
		longestTail = 500 * time.Millisecond
	)
	planned := t.Rate * t.Duration.Seconds()
	return t.Rate == FlatOut || float64(r.AckLatency.Count()) >= leastShare*planned && r.Elapsed <= t.Duration+longestTail
}

// Process tells the most memory that it has held, and the processor time that it has used.
type Process interface {
	Usage() (peakBytes int64, cpu time.Duration)
}

// Measure calls offer for each part of the warm-up, then for the timed load. Each call
// must drive the run that it is given, and wait for the last ack.
func (t Trial) Measure(primary Process, offer func(*load.Run) error) (Result, error) {
	for _, run := range workload.Warmup(t.Vehicles, t.Rate, t.Warmup) {
		if err := offer(run); err != nil {
			return Result{}, err
		}
	}
	run := load.NewRun(t.Rate, t.Duration)
	_, before := primary.Usage()
	if err := offer(run); err != nil {
		return Result{}, err
	}
	peakBytes, after := primary.Usage()
	elapsed := run.Progress().LastAck
	return Result{
		Elapsed: elapsed, AckLatency: run.Latency(),
		Cores: (after - before).Seconds() / max(elapsed, t.Duration).Seconds(), PeakBytes: peakBytes,
	}, nil
}

// PerSecond returns the rate of work that does so many things.
func PerSecond[N int | int64 | uint64](count N, work func() error) (float64, error) {
	start := time.Now()
	err := work()
	return float64(count) / time.Since(start).Seconds(), err
}
