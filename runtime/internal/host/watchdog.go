package host

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"runtime/pprof"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/poison"
)

// DefaultHandlerTimeout is how long a handler may run, unless a node is told otherwise.
const DefaultHandlerTimeout = 5 * time.Second

// The watchdog counts its own ticks, and does not read a clock, so a process that was paused blames nobody.
const watchdogTick = 100 * time.Millisecond

// A node that has been told to stop is given up once it has been stuck for the first of these. It is given up after
// the second whatever it waits for, such as a worker on a disk that has hung, plus the time that a handover may take.
const (
	stuckStopTime = 2 * time.Second
	longestStop   = 20 * time.Second
)

// ErrStuck is wrapped by the error for a node that has been given up. Its goroutine may
// still be running, and so it keeps the lock on its folder. The process should exit.
var ErrStuck = errors.New("the node is stuck")

// progress is what the node's goroutine shows to the watchdog.
type progress struct {
	goroutine atomic.Pointer[string] // how its stack begins
	turns     atomic.Uint64          // odd while it is at work, and even while it waits or loads
	model     atomic.Pointer[model.Schema]
}

func (p *progress) begin() {
	header, _, _ := strings.Cut(string(debug.Stack()), "[")
	p.goroutine.Store(&header)
}

func (p *progress) stack() string {
	var all strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&all, 2) // a Builder cannot fail
	for stack := range strings.SplitSeq(all.String(), "\n\n") {
		if strings.HasPrefix(stack, *p.goroutine.Load()) {
			return stack
		}
	}
	return ""
}

// watchdog reports a node's goroutine that has stopped making progress, and in the end gives it up.
type watchdog struct {
	progress    *progress
	remains     *remains
	log         *slog.Logger
	timeout     time.Duration // for one handler; zero for none
	stopTimeout time.Duration
}

// sighting is where the node's goroutine is.
type sighting struct {
	turn uint64
	work poison.Work
}

// watch returns the error with which the node ends, or an ErrStuck. stopping ends when the node is told to stop.
func (w *watchdog) watch(stopping context.Context, ended <-chan error) error {
	ticker := time.NewTicker(watchdogTick)
	defer ticker.Stop()
	var last sighting
	var still, stoppingFor time.Duration
	for {
		select {
		case err := <-ended:
			return err
		case <-ticker.C:
		}
		if stopping.Err() != nil {
			stoppingFor += watchdogTick
		}
		if stoppingFor > w.stopTimeout {
			return fmt.Errorf("%w: it has not stopped in %v; the disk may have hung", ErrStuck, w.stopTimeout)
		}
		now := w.sight()
		if now != last || now.turn%2 == 0 {
			last = now
			still = 0
			continue
		}
		still += watchdogTick
		if err := w.checkStuck(now.work, still, stopping.Err() != nil); err != nil {
			return err
		}
	}
}

// sight reads the Note while the node may be writing it. A torn reading differs from the next, and so means progress, as it should.
//
//go:norace
func (w *watchdog) sight() sighting { return sighting{w.progress.turns.Load(), w.remains.Note.Work} }

func (w *watchdog) checkStuck(work poison.Work, still time.Duration, stopping bool) error {
	overdue := work.Kind != poison.None && w.timeout > 0 && still >= w.timeout
	abandoned := stopping && still >= stuckStopTime
	if !overdue && !abandoned && still%env.ReportInterval != env.FirstReport {
		return nil
	}
	what := "a hook or the disk"
	if work.Kind != poison.None {
		what = fmt.Sprintf("the handler of %v %s", work.Kind, engine.MessageName(w.progress.model.Load(), work.Type))
	}
	stack := w.progress.stack()
	switch {
	case overdue:
		w.remains.convict(stack)
		return fmt.Errorf("%w: %s has not returned in %v (--handler-timeout). Start the node again, and it will set that work aside", ErrStuck, what, still)
	case abandoned:
		return fmt.Errorf("%w, so it cannot stop in good order: %s has not returned in %v", ErrStuck, what, still)
	}
	// The log may be what has blocked the node, and must not block the watchdog too.
	go w.log.Error("the node is stuck: "+what+" has not returned", "for", still, "stack", stack)
	return nil
}
