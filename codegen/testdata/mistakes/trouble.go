package shop

import (
	"context"

	"github.com/tandem-platform/tandem/runtime/app"
)

//tandem:effect timeout=5 retries=2 attempts=1 attempts=2
func (h *Bank) Pay(ctx context.Context, e app.Effect, m *Order) error { return nil }

// tandem:effect timeout=5s
func (h *Bank) Spaced(ctx context.Context, e app.Effect, m *Order) error { return nil }

//tandem:answer
func (h *Bank) Paid(tx *app.Tx, m *Order) error { return nil }

//tandem:migrate
func (h *Bank) Unnumbered(s Shop) error { return nil }

//tandem:migrate version=2
func (h *Bank) Early(s Shop) error { return nil }

//tandem:migrate to=2
func (h *Bank) Misspelt(s Shop) error { return nil }
