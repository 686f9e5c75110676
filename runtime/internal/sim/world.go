// Package sim runs production nodes in a simulated world, from one seed.
//
// Machines crash and pause, the network parts, disks fill and lose writes, and the witness comes and goes.
// Nothing here reads a clock, and only one goroutine ever runs, so a seed replays exactly.
//
// A [System] runs any apps, and package simtest offers it to users. This package's tests run
// the platform's own test apps, in a System and on the parts that it is made of.
package sim

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sort"
	"time"
)

// world is simulated time, and the events that fill it.
type world struct {
	random  *rand.Rand
	now     time.Duration
	events  []event   // the next is last, so that adding one for soon moves few others
	trace   io.Writer // may be nil
	failure error
	history []Event
	calm    bool // no effect loses its answer

	processes []*process
	running   *process // nil between them

	// fingerprint sums up all that has happened.
	fingerprint uint64
}

type event struct {
	at  time.Duration
	run func()
}

// after schedules an event. Those for the same time run in the order in which they were scheduled.
func (w *world) after(delay time.Duration, run func()) {
	at := w.now + delay
	i := sort.Search(len(w.events), func(i int) bool { return w.events[i].at <= at })
	w.events = slices.Insert(w.events, i, event{at, run})
}

// runUntil reports whether done came true within a time. It is asked every few milliseconds.
func (w *world) runUntil(limit time.Duration, done func() bool) bool {
	const interval = 5 * time.Millisecond
	for deadline := w.now + limit; w.failure == nil && w.now < deadline; {
		if done() {
			return true
		}
		w.runFor(interval)
	}
	return false
}

func (w *world) runFor(duration time.Duration) {
	deadline := w.now + duration
	for w.failure == nil && len(w.events) > 0 && w.events[len(w.events)-1].at <= deadline {
		next := w.events[len(w.events)-1]
		w.events = w.events[:len(w.events)-1]
		w.now = next.at
		w.note(uint64(w.now))
		next.run()
	}
	w.now = deadline
}

func (w *world) note(v uint64) { w.fingerprint = (w.fingerprint ^ v) * 0x100000001b3 }

func (w *world) tracef(format string, args ...any) {
	if w.trace != nil {
		fmt.Fprintf(w.trace, "%10.6f %s\n", w.now.Seconds(), fmt.Sprintf(format, args...))
	}
}

// Event is something that has happened, in the terms of an app's model.
type Event struct {
	At      time.Duration
	Text    string
	IsFault bool
}

func (w *world) record(isFault bool, format string, args ...any) {
	if w.failure == nil {
		w.history = append(w.history, Event{w.now, fmt.Sprintf(format, args...), isFault})
		w.tracef(format, args...)
	}
}

func (w *world) failf(format string, args ...any) {
	if w.failure == nil {
		w.failure = fmt.Errorf("at %v: %s", w.now, fmt.Sprintf(format, args...))
		w.tracef("FAILED: %v", w.failure)
	}
}

func (w *world) chance(p float64) bool { return w.random.Float64() < p }

// about returns a time that is often shorter than mean, and sometimes far longer.
func (w *world) about(mean time.Duration) time.Duration {
	return time.Duration(w.random.ExpFloat64() * float64(mean))
}

func oneOf[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }

// alarm runs a function soon, but never has more than one run due.
type alarm struct {
	world *world
	ring  func()
	due   time.Duration
	set   bool
}

func (a *alarm) within(delay time.Duration) {
	due := a.world.now + delay
	if a.set && a.due <= due {
		return
	}
	a.set, a.due = true, due
	a.world.after(delay, func() {
		if a.set && a.due == due {
			a.set = false
			a.ring()
		}
	})
}
