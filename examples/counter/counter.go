// Package counter is the smallest complete Tandem app: named counters that
// survive the loss of a node.
package counter

import "github.com/tandem-platform/tandem/runtime/app"

//go:generate go tool tandem gen

// Handlers has no fields: all that must last is in the model's state.
type Handlers struct{}

// OnAdd adds to a counter, and announces its new value.
//
//tandem:handler
func (*Handlers) OnAdd(tx *app.Tx, m *Add) error {
	counter, _ := State(tx).Counters().GetOrAdd(m.Name)
	counter.SetValue(counter.Value() + m.Amount)
	Totals.Send(tx, &Total{Name: m.Name, Value: counter.Value(), Request: m.Request})
	return nil
}
