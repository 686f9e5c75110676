package engine

import (
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/exposition"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

// Unacked returns how many messages the channel's outbox holds.
func (c *Channel) Unacked() uint64 {
	last := c.Outbox.Last().Seq
	return last - min(c.Outbox.Trimmed().Seq, last)
}

// DeadLettersWaiting returns how many are yet to be retried, discarded or acked.
func (e *Engine) DeadLettersWaiting() uint64 {
	letters, marks := e.deadLetters(), e.binding.State.Builtin.Settled()
	settled := uint64(marks.Len())
	marks.ByKey().EachFrom(letters.Outbox.Trimmed().Seq+1, true, func(uint64, struct{}) bool {
		settled-- // its letter has gone
		return true
	})
	return letters.Unacked() - min(settled, letters.Unacked())
}

// OwnCounters returns the counters that the app has declared.
func (e *Engine) OwnCounters() []*txn.Counter { return e.binding.State.Counters }

// ReadGauges puts the app's gauges in values. It is called between batches, in
// any role, and undoes whatever a gauge changes. One that panics is left out.
func (e *Engine) ReadGauges(now time.Time, values map[exposition.Series]float64) {
	state := e.binding.State
	for _, gauge := range state.Gauges {
		txn.Begin(&e.tx, state, now)
		err := e.run(&txn.Handler{Handle: func(tx *txn.Tx, _ []byte) error {
			values[gauge.Series] = gauge.Read(tx)
			return nil
		}}, nil)
		txn.End(&e.tx)
		if state.Store.RollBack(); err != nil {
			e.Complain("a gauge panicked", "name", gauge.Series.Name, "cause", describe(err), "stack", stackOf(err))
		}
	}
}
