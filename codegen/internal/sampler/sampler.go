// Package sampler has one of everything, so that tests can run generated code.
package sampler

import "github.com/tandem-platform/tandem/runtime/app"

//go:generate go tool tandem gen

// Handlers do whatever a test says.
type Handlers struct {
	Run    func(tx *app.Tx) error
	Derive func(box BoxView, deleted bool)
}

//tandem:handler
func (h *Handlers) onRun(tx *app.Tx, _ *Run) error { return h.Run(tx) }

//tandem:derive
func (h *Handlers) onBox(box BoxView, deleted bool) {
	if h.Derive != nil {
		h.Derive(box, deleted)
	}
}
