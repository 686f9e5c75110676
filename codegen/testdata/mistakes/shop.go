package shop

import "github.com/tandem-platform/tandem/runtime/app"

//tandem:handler
type Till struct{}

//tandem:handler
func (t *Till) OnOrder(tx *app.Tx, m *Order) error { return nil }

//tandem:handler
func (t *Till) Again(tx *app.Tx, m *Order) error { return nil }

// tandem:handler
func (t *Till) Spaced(tx *app.Tx, m *Order) error { return nil }

//tandem:handlr
func (t *Till) Misspelt(tx *app.Tx, m *Order) error { return nil }

//tandem:handler

func (t *Till) Apart(tx *app.Tx, m *Order) error { return nil }

//tandem:handler
func Function(tx *app.Tx, m *Order) error { return nil }

//tandem:handler
func (t *Till) Silent(tx *app.Tx, m *Order) {}

//tandem:handler
func (t *Till) Unknown(tx *app.Tx, m *Ordre) error { return nil }

//tandem:derive
func (t *Till) Writes(s Shop, deleted bool) {}

//tandem:derive
func (t *Till) Short(s ShopView) {}

//tandem:handler
func (t *Till) Mute(tx *app.Tx, m *Ask) error { return nil }

//tandem:query
func (t *Till) Blind(tx *app.Tx, m *Ask) error { return nil }

//tandem:start
func (t *Till) Begin() {}

//tandem:role
func (t *Till) Told(tx *app.Tx, role app.Role) {}

//tandem:handler
func (t *Till) Was(tx *app.Tx, m *Old) error { return nil }

//tandem:prefetch
func (t *Till) Keyless(m *Order, s ShopView) {}

type Porter struct{}

//tandem:prefetch
func (p *Porter) Idle(m *Order, s ShopView) {}
