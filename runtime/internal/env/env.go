// Package env is what all the parts of a node share: its limits and its log, the
// time and the deadline of the step under way, and workers for whatever blocks.
package env

import (
	"cmp"
	"errors"
	"log/slog"
	"math"
	"math/rand/v2"
	"time"
)

const (
	// batchTime bounds the handlers or records that one step runs.
	batchTime = 2 * time.Millisecond

	// A longer gap between steps counts as only this much. A node that was
	// paused has not been listening, and must not blame its peer for silence.
	maxStepGap = 100 * time.Millisecond
)

// Trouble that lasts is logged after FirstReport, and then every ReportInterval.
const (
	FirstReport    = time.Second
	ReportInterval = 30 * time.Second
)

// Never is a time that no step reaches.
const Never = time.Duration(math.MaxInt64)

// ErrStopped is the end of a node that was asked to stop.
var ErrStopped = errors.New("the node has stopped")

// Fatal is an error that starting again would not cure.
type Fatal struct{ Err error }

func (f *Fatal) Error() string { return f.Err.Error() }
func (f *Fatal) Unwrap() error { return f.Err }

// Clock tells the time.
type Clock interface {
	// Elapsed never goes back. It is all that timeouts use.
	Elapsed() time.Duration
	// Wall is what handlers see.
	Wall() time.Time
}

// Env belongs to the goroutine that steps the node.
type Env struct {
	Limits    Limits
	Log       *slog.Logger
	Clock     Clock
	NewRunner func(name string) Runner

	// Stopping says that the node has been asked to stop.
	Stopping bool

	// Random is seeded by the world, so that a simulation repeats.
	Random rand.PCG

	now   time.Duration
	began time.Duration // by the Clock
	wait  time.Duration // until the next step
	err   error
}

// StartTime starts the node's time, which stands at zero while the node loads.
func (e *Env) StartTime() { e.began = e.Clock.Elapsed() }

// BeginStep moves the time on, and sets the longest wait before the next step.
func (e *Env) BeginStep() {
	elapsed := e.Clock.Elapsed()
	e.now += min(elapsed-e.began, maxStepGap)
	e.began = elapsed
	e.wait = min(e.Limits.Timeout/20, maxStepGap/4)
}

// Now returns the node's time, which is fixed during a step and leaves out long pauses.
func (e *Env) Now() time.Duration { return e.now }

// Since returns how much of the node's time has passed since an earlier Now.
func (e *Env) Since(earlier time.Duration) time.Duration { return e.now - earlier }

// Began returns when the step began, by the Clock.
func (e *Env) Began() time.Duration { return e.began }

// Overdue reports whether the step has run long enough.
func (e *Env) Overdue() bool { return e.Clock.Elapsed()-e.began >= batchTime }

// RetryAt returns when to try something again: after a delay, less up to half of it at random, so that nodes do not retry in step.
func (e *Env) RetryAt(delay time.Duration) time.Duration {
	return e.now + delay - time.Duration(e.Random.Uint64()%uint64(delay/2+1))
}

// WakeBy makes sure of a step no later than a time.
func (e *Env) WakeBy(at time.Duration) { e.wait = min(e.wait, max(0, at-e.now)) }

// WakeNow asks for another step at once.
func (e *Env) WakeNow() { e.wait = 0 }

// Wait returns how long the host may wait before the next step, if nothing happens.
func (e *Env) Wait() time.Duration { return e.wait }

// Fail ends the node, unless err is nil. The first error is kept.
func (e *Env) Fail(err error) { e.err = cmp.Or(e.err, err) }

// Err returns the error that has ended the node, or nil.
func (e *Env) Err() error { return e.err }
