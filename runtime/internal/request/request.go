// Package request carries out the requests whose clients wait for a reply: calls,
// commands, and the management of channels and reshards. It runs each key only once.
package request

import (
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/runtime/internal/participant"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport"
)

// Dispatcher answers requests on a primary's engine.
type Dispatcher struct {
	Engine  *engine.Engine
	Reshard *participant.Participant // needed only for the steps of a reshard
	// ShowsPanics gives every caller the text of a panic. Otherwise only an operator gets it.
	ShowsPanics bool

	place int // see engine.Call
}

// OnlyReads reports whether a request on a channel is sure to change nothing.
func OnlyReads(channel *engine.Channel, q *frame.Request) bool {
	return q.Verb == frame.List || q.Verb.Delivers() && channel.IsQuery(q.Message.Type)
}

// Refuse returns the reply to a request that has failed.
func Refuse(err error) frame.Reply {
	return frame.Reply{Outcome: frame.Failed, Payload: []byte(txn.Describe(err))}
}

// Ready reports whether the messages that a request reads are in memory. If not, they are on their way from disk.
func (d Dispatcher) Ready(channel *engine.Channel, q *frame.Request) bool {
	var cursor outbox.Cursor
	switch q.Verb {
	case frame.List:
		cursor = d.startOfList(channel, q.Message.Position)
	case frame.Retry, frame.Discard:
		cursor = d.Engine.DeadLetters.CursorAt(q.Message.Position)
	default:
		return true
	}
	channel.Read(&cursor)
	return !cursor.Loading()
}

// Answer carries out a request that is Ready, in the batch under way. The reply is valid until
// the engine is next used, and must not leave before the batch's record is
// stable. That holds back even a read: the state that it saw may not be stable
// yet, and another node may have taken over. If the reply is Deferred, its payload is a ticket.
func (d Dispatcher) Answer(channel *engine.Channel, q *frame.Request) frame.Reply {
	if q.Verb.IsBatch() {
		return d.answerBatch(channel, q)
	}
	return d.answerOne(channel, q)
}

func (d Dispatcher) answerOne(channel *engine.Channel, q *frame.Request) (reply frame.Reply) {
	d.Engine.Draft.Want()
	if q.Key == "" || q.Verb == frame.Ack || q.Verb == frame.Reshard || OnlyReads(channel, q) {
		reply, _ = d.carryOut(channel, q)
	} else {
		reply = d.carryOutOnce(channel, q)
	}
	d.Engine.CountWork()
	reply.ID = q.ID
	return reply
}

// carryOutOnce remembers failures too. Otherwise a copy of the request that was
// still on its way could take effect after the caller was told that it had not.
func (d Dispatcher) carryOutOnce(channel *engine.Channel, q *frame.Request) frame.Reply {
	e := d.Engine
	defer e.Draft.CommitBuiltin()
	replies := &e.State().Builtin.Replies
	key := engine.KeyOn(channel, q.Key)
	now := e.Now().UnixNano()
	hash := xxhash.Sum64(q.Message.Payload) ^ uint64(q.Message.Type)
	class := builtin.ClassOf(key, q.Serial)
	known, found := replies.Get(key, now)
	switch {
	case !found && !replies.MakeRoom(class, now):
		return d.refuseKey(channel, class)
	case !found, q.Serial > known.Serial:
	case q.Serial == known.Serial && hash == known.Request:
		e.Counters.Duplicates++
		if known.Outcome == frame.Deferred && !e.Waiters.Has(known.Payload) { // a reshard has taken it away
			return engine.Overdue()
		}
		return frame.Reply{Outcome: known.Outcome, Type: known.Type, Payload: []byte(known.Payload)}
	default:
		return frame.Reply{Outcome: frame.KeyReused}
	}
	e.Draft.CommitBuiltin()
	reply, deadline := d.carryOut(channel, q)
	if reply.Outcome == frame.Busy || reply.Outcome == frame.Failed && !e.Shard.Serving() {
		return reply // nothing has been done, and the key must still work once there is room, or the pause is over
	}
	replies.Put(key, builtin.Reply{
		At: max(builtin.DateOf(q.Serial, now), deadline), Serial: q.Serial, Request: hash, Outcome: reply.Outcome, Type: reply.Type, Payload: string(reply.Payload),
		Partition: channel.Routing.Partition(q.Message.Type, q.Message.Payload),
	})
	if class == builtin.LentKey {
		replies.Shrink()
	}
	return reply
}

// refuseKey answers a request whose key there is no room to remember.
func (d Dispatcher) refuseKey(channel *engine.Channel, class builtin.KeyClass) frame.Reply {
	keys := "idempotency keys"
	if class == builtin.RetryKey {
		keys = "retry keys"
	}
	d.Engine.Complain("calls with new "+keys+" are refused until older keys expire: the memory for their replies is full",
		"channel", channel.Name, "limit_bytes", builtin.MaxReplyBytes, "kept_for", class.Lifetime(),
		"next_expiry", d.Engine.State().Builtin.Replies.NextExpiry(class))
	return busy("the memory for " + keys + " is full, until older ones expire")
}

func busy(reason string) frame.Reply {
	return frame.Reply{Outcome: frame.Busy, Payload: []byte(reason)}
}

// carryOut takes an operator's requests only on the dead letters' channel, which needs the scope admin.
// It also returns the deadline of a reply that is deferred.
func (d Dispatcher) carryOut(channel *engine.Channel, q *frame.Request) (_ frame.Reply, deadline int64) {
	var reply transport.Message
	var err error
	call := callOf(q)
	call.Place = d.place
	switch {
	case q.Verb == frame.Deliver:
		reply, err = d.Engine.Call(channel, call)
	case q.Verb == frame.List:
		reply.Payload = d.list(channel, q.Message.Position)
	case q.Verb == frame.Ack:
		err = ack(channel, q.Message.Position)
	case !channel.IsDeadLetters():
		err = errors.New("that can be asked only on the dead letters' channel")
	case q.Verb == frame.Command:
		reply, err = d.Engine.Command(call)
	case q.Verb == frame.Reshard:
		reply.Payload, err = d.Reshard.Take(q.Message.Payload)
	default:
		err = d.Engine.DeadLetters.Settle(q.Message.Position, q.Verb == frame.Retry)
	}
	if err == nil {
		return frame.Reply{Type: reply.Type, Payload: reply.Payload}, 0
	}
	if deferred, ok := errors.AsType[*engine.Deferred](err); ok {
		return frame.Reply{Outcome: frame.Deferred, Payload: []byte(deferred.Ticket)}, deferred.Deadline
	}
	return d.failure(channel, err), 0
}

func (d Dispatcher) failure(channel *engine.Channel, err error) frame.Reply {
	if blocker := engine.BlockerOf(err); blocker != nil {
		return busy(blocker.Reason())
	}
	outcome := engine.OutcomeOf(err)
	if outcome.Outcome == frame.Panicked && (d.ShowsPanics || channel.IsDeadLetters()) {
		outcome.Payload = []byte(txn.Describe(err))
	}
	return outcome
}

func ack(channel *engine.Channel, at transport.Position) error {
	switch {
	case at.After(channel.Released()):
		return fmt.Errorf("channel %s has not reached position %v", channel.Name, at)
	case len(channel.GroupNames()) > 0:
		return fmt.Errorf("channel %s is kept for named groups, and only their subscribers can ack it", channel.Name)
	}
	channel.Ack(at)
	return nil
}

// startOfList passes over the dead letters after a position that are settled.
func (d Dispatcher) startOfList(channel *engine.Channel, after transport.Position) outbox.Cursor {
	for p := range channel.Positions(after) {
		if !d.isSettled(channel, p) {
			break
		}
		after = p
	}
	return outbox.Cursor{After: after}
}

// list returns about a frame's worth of the waiting messages after a position.
func (d Dispatcher) list(channel *engine.Channel, after transport.Position) (listed []byte) {
	cursor := d.startOfList(channel, after)
	for batch := channel.Read(&cursor); !batch.Empty(); {
		m := batch.Pop()
		if !d.isSettled(channel, m.Position) {
			listed = frame.AppendListed(listed, m)
		}
	}
	return listed
}

func (d Dispatcher) isSettled(channel *engine.Channel, p transport.Position) bool {
	return channel.IsDeadLetters() && d.Engine.DeadLetters.IsSettled(p)
}
