// Package txn is what the engine and an app's generated code share while a
// handler runs. Tx has functions instead of methods because package app
// defines its public type from it.
package txn

import (
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/store"
	"github.com/tandem-platform/tandem/transport"
)

// MaxBytes is the limit on one handler's encoded changes and sends.
const MaxBytes = 32 << 20

// State is the state of one app.
type State struct {
	Store  store.Store
	Schema string // the model, as model.Schema encodes it
}

// Binding is an app's handlers, joined to an empty state.
type Binding struct {
	State    *State
	Dispatch func(tx *Tx, messageType uint16, payload []byte) error
}

// Tx is the transaction of one handler. The engine reuses it.
type Tx struct {
	state    *State // nil between handlers
	now      time.Time
	sends    []Send
	payloads []byte
}

// Send is a message that a handler has sent.
type Send struct {
	ChannelID, Type uint16
	Payload         []byte
}

// Begin readies tx for a handler.
func Begin(tx *Tx, state *State, now time.Time) {
	tx.state, tx.now, tx.sends, tx.payloads = state, now, tx.sends[:0], tx.payloads[:0]
}

// End returns the handler's sends, which are valid until the next Begin.
func End(tx *Tx) []Send {
	tx.state = nil
	return tx.sends
}

// StateOf returns the state that tx changes.
func StateOf(tx *Tx) *State {
	if tx.state == nil {
		panic("a transaction was used after its handler returned")
	}
	return tx.state
}

// Now returns the transaction's time.
func Now(tx *Tx) time.Time { return tx.now }

// BeginSend returns the buffer to which to append a message for EndSend.
func BeginSend(tx *Tx) []byte {
	StateOf(tx)
	return tx.payloads
}

// EndSend sends the message that was appended to b. Over a limit it panics,
// which undoes the handler: that spares every send an error to check.
func EndSend(tx *Tx, b []byte, channelID, messageType uint16) {
	payload := b[len(tx.payloads):]
	if len(payload) > transport.MaxMessageBytes {
		panic(transport.ErrTooLarge)
	}
	if len(b) > MaxBytes {
		panic(store.ErrTransactionTooLarge)
	}
	tx.payloads, tx.sends = b, append(tx.sends, Send{channelID, messageType, payload})
}
