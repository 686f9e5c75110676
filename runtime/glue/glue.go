// Package glue joins generated code to the runtime. Nothing here is for
// hand-written code: see package app.
package glue

import (
	"errors"
	"fmt"

	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport"
)

// SupportsGeneratedCodeV1 is named by generated code, so that a runtime too
// old for it fails the build.
const SupportsGeneratedCodeV1 = true

type (
	// Binding is an app's handlers and hooks, with an empty state.
	Binding = txn.Binding
	// Handler handles one type of message.
	Handler = txn.Handler
	// Unhandled is a message that has no handler.
	Unhandled = txn.Unhandled
	// Tx is the transaction of one handler.
	Tx = txn.Tx
	// Timer is a handle to the timer of one message.
	Timer = txn.Timer
	// State is the state of one app.
	State = txn.State
)

// NewState returns a state for a model, to which to add its tables.
func NewState(schema string) *State { return txn.NewState(schema) }

// Buffer returns that to which to append a message for Emit, Reply or TimerOf.
func Buffer(tx *Tx) []byte { return txn.Buffer(tx) }

// Emit sends the message that was appended to b.
func Emit(tx *Tx, b []byte, channelID, messageType uint32) { txn.Emit(tx, b, channelID, messageType) }

// Reply makes the message that was appended to b the handler's reply.
func Reply(tx *Tx, b []byte, messageType uint32) { txn.Reply(tx, b, messageType) }

// TimerOf returns the timer of the message that was appended to b.
func TimerOf(tx *Tx, b []byte, messageType uint32) Timer { return txn.TimerOf(tx, b, messageType) }

// ErrNoReply undoes a handler that should have replied.
var ErrNoReply = errors.New("the handler returned neither a reply nor an error")

// Message is a pointer to any generated message.
type Message interface {
	ModelID() uint32
	AppendTo(b []byte) []byte
	Decode(payload []byte) error
}

// DecodeReply returns the outcome of a call, whose reply should be an R.
func DecodeReply[R any, P interface {
	*R
	Message
}](encoded transport.Message, err error) (*R, error) {
	if err != nil {
		return nil, err
	}
	reply := P(new(R))
	if encoded.Type != reply.ModelID() {
		return nil, fmt.Errorf("the app replied with message type %d, not %T", encoded.Type, reply)
	}
	return reply, reply.Decode(encoded.Payload)
}

// NoReply returns the outcome of a call that has no reply.
func NoReply(_ transport.Message, err error) error { return err }
