package engine

import (
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/exposition"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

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
		e.services.forget()
		if err != nil {
			e.Complain("a gauge panicked", "name", gauge.Series.Name, "cause", txn.Describe(err), "stack", stackOf(err))
		}
	}
}

// Meter returns that of the handler of a type of message, or of its effect.
func (e *Engine) Meter(messageType uint32, isEffect bool) *txn.Meter {
	name := txn.MeterName{Message: MessageName(e.schema, messageType), IsEffect: isEffect}
	if e.meters[name] == nil {
		e.meters[name] = new(txn.Meter)
	}
	return e.meters[name]
}

// Meters returns all the meters. Their reader empties them.
func (e *Engine) Meters() map[txn.MeterName]*txn.Meter { return e.meters }
