package engine

import (
	"slices"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/cause"
)

const timerSource = "timer"

// Timers returns how many timers are pending.
func (e *Engine) Timers() int { return e.binding.State.Builtin.Timers.Len() }

// NextTimer returns a time before which no timer is due, if any is pending.
func (e *Engine) NextTimer() (time.Time, bool) {
	due, pending := e.binding.State.Builtin.Timers.Next()
	return time.Unix(0, due).UTC(), pending
}

// FireTimers handles the timers that are due, for as long as the batch has room.
func (e *Engine) FireTimers() {
	timers := &e.binding.State.Builtin.Timers
	now := e.now.UnixNano()
	for !e.full {
		if next, pending := timers.Next(); !pending || next > now {
			return
		}
		if m, due := timers.Take(now); due {
			if known := e.schema.MessageWithID(m.Type); known == nil || known.Retired {
				timers.Cancel(builtin.SealTimerKey(slices.Clone(m.Payload), m.Type)) // the app no longer has a way to cancel it
			}
			start := len(e.Draft.ops)
			e.Draft.CommitBuiltin() // first, so that a handler that fails does not bring its timer back
			if _, err := e.handle(nil, m); err != nil {
				e.deadLetter(timerSource, "", m, err)
			}
			e.Draft.attribute(start, cause.Origin{Kind: cause.Timer}, m)
			e.Counters.Timers++
		}
		e.CountWork()
	}
}
