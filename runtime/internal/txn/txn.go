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

// Tx is the transaction of one handler. The engine reuses it.
type Tx struct {
	state   *State // nil between handlers
	serial  uint64
	place   int // of its message
	now     time.Time
	output  Output
	encoded []byte // all the messages that the handler has made
}

// Output is what a handler has done besides changing the state.
type Output struct {
	Sends      []Send
	Retentions []Retention
	Reply      transport.Message
}

// Send is a message that a handler has sent.
type Send struct {
	ChannelID, Type uint32
	Payload         []byte
}

// Begin readies tx for a handler.
func Begin(tx *Tx, state *State, now time.Time) {
	tx.state, tx.now, tx.encoded = state, now, tx.encoded[:0]
	tx.output.Sends, tx.output.Reply.Type = tx.output.Sends[:0], 0
	tx.output.Retentions = tx.output.Retentions[:0]
	tx.place = InTurn
	tx.serial++
}

// End returns the handler's output, which is valid until the next Begin.
func End(tx *Tx) *Output {
	tx.state = nil
	return &tx.output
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

// Buffer returns that to which to append a message for Emit, Reply or TimerOf.
func Buffer(tx *Tx) []byte {
	StateOf(tx)
	return tx.encoded
}

// keep returns the message that was appended to b. Over a limit it panics,
// which undoes the handler: that spares every send an error to check.
func (tx *Tx) keep(b []byte) []byte {
	payload := b[len(tx.encoded):]
	if len(payload) > transport.MaxMessageBytes {
		panic(transport.ErrTooLarge)
	}
	if len(b) > MaxBytes {
		panic(store.ErrTransactionTooLarge)
	}
	tx.encoded = b
	return payload
}

// Message is a pointer to any generated message or error.
type Message interface {
	ModelID() uint32
	AppendTo(b []byte) []byte
	Decode(payload []byte) error
}

// Encode returns a message's encoding, which is valid until the next Begin.
func Encode(tx *Tx, m Message) transport.Message {
	return transport.Message{Type: m.ModelID(), Payload: tx.keep(m.AppendTo(Buffer(tx)))}
}

// Emit sends the message that was appended to b.
func Emit(tx *Tx, b []byte, channelID, messageType uint32) {
	tx.output.Sends = append(tx.output.Sends, Send{channelID, messageType, tx.keep(b)})
}

// Reply makes the message that was appended to b the handler's reply.
func Reply(tx *Tx, b []byte, messageType uint32) {
	tx.output.Reply = transport.Message{Type: messageType, Payload: tx.keep(b)}
}
