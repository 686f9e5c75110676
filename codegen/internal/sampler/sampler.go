// Package sampler has one of everything, so that tests can run generated code.
package sampler

import (
	"errors"

	"github.com/tandem-platform/tandem/runtime/app"
)

//go:generate go tool tandem gen

// Handlers do whatever a test says.
type Handlers struct {
	Run    func(tx *app.Tx) error
	Alarm  func(tx *app.Tx, m *Alarm) error
	Derive func(box BoxView, deleted bool)
}

//tandem:handler
func (h *Handlers) onRun(tx *app.Tx, _ *Run) error { return h.Run(tx) }

//tandem:handler
func (h *Handlers) onAlarm(tx *app.Tx, m *Alarm) error { return h.Alarm(tx, m) }

//tandem:query
func (h *Handlers) onLook(tx *app.Tx, _ *Look) (*Total, error) {
	if h.Run != nil {
		if err := h.Run(tx); err != nil {
			return nil, err
		}
	}
	return &Total{Count: State(tx).Count()}, nil
}

//tandem:derive
func (h *Handlers) onBox(box BoxView, deleted bool) {
	if h.Derive != nil {
		h.Derive(box, deleted)
	}
}

// Adder is a second type of handlers.
type Adder struct{}

//tandem:handler
func (Adder) onAdd(tx *app.Tx, m *Add) (*Total, error) {
	world := State(tx)
	world.SetCount(world.Count() + m.Amount)
	if world.Count() < 0 {
		return nil, errors.New("the count cannot go below zero")
	}
	return &Total{Count: world.Count()}, nil
}

// Hooks is a type with no handler at all.
type Hooks struct {
	Start     func(tx *app.Tx) error
	Role      func(role app.Role)
	Unhandled func(tx *app.Tx, m app.Unhandled) error
}

//tandem:start
func (h *Hooks) onStart(tx *app.Tx) error { return h.Start(tx) }

//tandem:role
func (h *Hooks) onRole(role app.Role) { h.Role(role) }

//tandem:unhandled
func (h *Hooks) onUnhandled(tx *app.Tx, m app.Unhandled) error { return h.Unhandled(tx, m) }
