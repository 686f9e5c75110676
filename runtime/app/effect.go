package app

import (
	"log/slog"

	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

// Effect describes one attempt of an effect. It is an argument of a //tandem:effect method, which calls an
// outside system, and so may block:
//
//	//tandem:effect concurrency=64 timeout=10s
//	func (b *Bank) Pay(ctx context.Context, e app.Effect, m *PayBank) (*Paid, error)
//
//	//tandem:answer
//	func (w *Wallet) OnPaid(tx *app.Tx, m *PayBank, paid *Paid, err error) error
//
// The effect runs on a goroutine of its own, and cannot use the state. It is tried again after an error,
// unless that is one of the model's. The //tandem:answer method is then run as a handler, exactly once.
type Effect struct {
	// ID is a UUID that is the same for every attempt. An attempt may be repeated even after it has
	// succeeded, so give the ID to the other system as an idempotency key.
	ID string
	// Attempt counts from 1.
	Attempt int
	// TraceParent is the W3C traceparent of the call that led to the effect, or "".
	TraceParent string
	// Log is the node's logger, with attributes for all of those.
	Log *slog.Logger
}

// Start starts the effect of a message, and returns its ID. The first attempt is made once this handler's changes
// are stable. A message with no //tandem:effect method is a request to another app, which the node's --call names.
func (tx *Tx) Start(m Message) (id string) { return tx.runtime().Start(txn.Encode((*txn.Tx)(tx), m)) }

// EffectID returns, in a //tandem:answer method, the ID of the effect that has ended. In any other handler it is empty.
func (tx *Tx) EffectID() string { return tx.runtime().EffectID() }
