package app

import (
	"errors"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport/client"
)

// Message is a pointer to any of a model's generated messages.
type Message interface {
	ModelID() uint32
	AppendTo(b []byte) []byte
	Decode(payload []byte) error
}

// Later is what a handler returns, in place of a reply or an error, once it has called [Tx.Defer].
// The handler's changes take effect, and its caller goes on waiting.
var Later = txn.Later

// Defer returns a ticket with which a later handler can answer this one's caller, by [Tx.Reply] or [Tx.Refuse].
// Keep the ticket in the state, or pass it on in a message, and return [Later]:
//
//	payout.SetTicket(tx.Defer(time.Minute))
//	return nil, app.Later
//
// A caller that has no answer within the time, which may be up to 24 hours, gets [ErrUnanswered]. If the
// message has no caller, because it came from a stream, the ticket is empty, and answering it does nothing.
func (tx *Tx) Defer(within time.Duration) (ticket string) { return tx.runtime().Defer(within) }

// Reply answers the call that has a ticket, from any shard. The reply is nil if the call's handler has none.
// Only the first answer counts, and one that comes after the deadline is dropped. Reply returns an error only
// for a mistake: a ticket that is not from [Tx.Defer], or a reply of the wrong type.
func (tx *Tx) Reply(ticket string, reply Message) error {
	var outcome frame.Reply
	if reply != nil {
		encoded := txn.Encode((*txn.Tx)(tx), reply)
		outcome = frame.Reply{Type: encoded.Type, Payload: encoded.Payload}
	}
	return tx.runtime().Reply(ticket, outcome)
}

// Refuse is like [Tx.Reply], and gives the caller an error, such as one of the model's. It undoes nothing: first
// put back whatever the call's handler had changed. An error that wraps [ErrUnanswered] reaches the caller as that.
func (tx *Tx) Refuse(ticket string, cause error) error {
	switch {
	case cause == nil:
		return errors.New("a call cannot be refused with a nil error")
	case errors.Is(cause, ErrUnanswered):
		return tx.runtime().Reply(ticket, txn.Unanswered(cause))
	}
	return tx.runtime().Reply(ticket, txn.OutcomeOf(cause, txn.Describe(cause)))
}

// ErrUnanswered is in the error for an effect that has been given up, and in a caller's error when a deferred
// reply has not come in time. In neither case is it known whether the work was done.
var ErrUnanswered = client.ErrUnanswered
