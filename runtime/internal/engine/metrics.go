package engine

import (
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/exposition"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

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
		state.Store.RollBack()
		if err != nil {
			e.Complain("a gauge panicked", "name", gauge.Series.Name, "cause", Describe(err), "stack", stackOf(err))
		}
	}
}
