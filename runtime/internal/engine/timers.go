package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/cause"
	"github.com/tandem-platform/tandem/runtime/internal/poison"
	"github.com/tandem-platform/tandem/transport"
)

const timerSource = "timer"

// Timers fires the timers that the state holds.
type Timers struct {
	engine *Engine
	table  *builtin.Timers
}

// Len returns how many timers are pending.
func (ts Timers) Len() int { return ts.table.Len() }

// Next returns a time before which no timer is due, if any is pending.
func (ts Timers) Next() (time.Time, bool) {
	due, pending := ts.table.Next()
	return time.Unix(0, due).UTC(), pending
}

// Fire handles the timers that are due, in order, for as long as the batch has room.
// It stops at one that would add to a channel that is past the limit, and returns that channel.
func (ts Timers) Fire(limit Limit) (blocker *Channel) {
	e := ts.engine
	timers := ts.table
	now := e.now.UnixNano()
	for !e.full && blocker == nil {
		if next, pending := timers.Next(); !pending || next > now {
			return nil
		}
		if m, schedule, due := timers.Take(now); due {
			blocker = ts.fire(m, schedule, limit)
		}
		e.CountWork()
	}
	return blocker
}

// fire handles the message of a timer that has been taken.
func (ts Timers) fire(m transport.Message, schedule builtin.Schedule, limit Limit) (blocker *Channel) {
	e := ts.engine
	timers := ts.table
	key := func() []byte { return builtin.SealTimerKey(slices.Clone(m.Payload), m.Type) }
	if e.schema.MessageWithID(m.Type).Retired {
		timers.Cancel(key()) // the app no longer has a way to cancel it
	}
	start := len(e.Draft.ops)
	e.Draft.CommitBuiltin() // first, so that a handler that fails does not bring its timer back

	work := poison.Work{Kind: poison.Timer, Type: m.Type, ID: xxhash.Sum64(m.Payload) + uint64(m.Type), Attempt: uint64(schedule.Due)}
	_, err := e.handle(&task{Work: work, message: m, limit: limit}, nil)
	_, isPoison := err.(*poison.Verdict) //nolint:errorlint // As would run the app's Unwrap, outside any recover
	if isPoison && schedule.Period > 0 {
		err = fmt.Errorf("%w; its repeating timer has been cancelled", err)
	}
	if err != nil {
		blocker = e.DeadLetters.fail(timerSource, "", m, err, limit)
	}
	switch {
	case blocker != nil:
		timers.Set(key(), schedule)
		e.Draft.CommitBuiltin()
		return blocker
	case isPoison:
		timers.Cancel(key()) // or each of its turns would cost more deaths
		e.Draft.CommitBuiltin()
	}
	e.Draft.attribute(start, cause.Origin{Kind: cause.Timer}, m)
	e.Counters.Timers++
	return nil
}
