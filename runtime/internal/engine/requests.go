package engine

import (
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/cause"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/frame"
	"github.com/tandem-platform/tandem/transport/shard"
)

// Answer carries out a request in the batch under way. The reply is valid until
// the engine is next used, and must not leave before the batch's record is
// stable. That holds back even a read: the state that it saw may not be stable
// yet, and another node may have taken over.
func (e *Engine) Answer(channel *Channel, q *frame.Request) (reply frame.Reply) {
	e.wanted = true
	if q.Key == "" || q.Verb == frame.List || q.Verb == frame.Ack || q.Verb == frame.Reshard || q.Verb == frame.Deliver && channel.isQuery(q.Message.Type) {
		reply = e.carryOut(channel, q)
	} else {
		reply = e.carryOutOnce(channel, q)
	}
	e.countWork()
	reply.ID = q.ID
	return reply
}

// carryOutOnce remembers failures too. Otherwise a copy of the request that was
// still on its way could take effect after the caller was told that it had not.
func (e *Engine) carryOutOnce(channel *Channel, q *frame.Request) frame.Reply {
	defer e.commitBuiltin()
	replies, key, now := &e.binding.State.Builtin.Replies, channel.Name+"/"+q.Key, e.now.UnixNano()
	request := xxhash.Sum64(q.Message.Payload) ^ uint64(q.Message.Type)
	class := builtin.ClassOf(key, q.Serial)
	known, found := replies.Get(key, now)
	switch {
	case !found && !replies.MakeRoom(class, now):
		return e.refuseKey(channel, class)
	case !found, q.Serial > known.Serial:
	case q.Serial == known.Serial && request == known.Request:
		e.Counters.Duplicates++
		return frame.Reply{Outcome: known.Outcome, Type: known.Type, Payload: []byte(known.Payload)}
	default:
		return frame.Reply{Outcome: frame.KeyReused}
	}
	e.commitBuiltin()
	reply := e.carryOut(channel, q)
	if reply.Outcome == frame.Failed && !e.Serving() {
		return reply // no handler has run, and the key must still work when the pause is over
	}
	replies.Put(key, builtin.Reply{
		At: now, Serial: q.Serial, Request: request, Outcome: reply.Outcome, Type: reply.Type, Payload: string(reply.Payload),
		Partition: channel.Routing.Partition(q.Message.Type, q.Message.Payload),
	})
	return reply
}

// refuseKey answers a request whose key there is no room to remember.
func (e *Engine) refuseKey(channel *Channel, class builtin.KeyClass) frame.Reply {
	message := "calls with new idempotency keys are refused until older keys expire: the memory for their replies is full"
	if class == builtin.RetryKey {
		message = "calls without idempotency keys are refused until older replies expire: the memory for retries is full"
	}
	e.Complain(message, "channel", channel.Name, "limit_bytes", builtin.MaxReplyBytes, "kept_for", class.Lifetime(),
		"next_expiry", e.binding.State.Builtin.Replies.NextExpiry(class))
	return frame.Reply{Outcome: frame.Busy}
}

func (e *Engine) carryOut(channel *Channel, q *frame.Request) frame.Reply {
	var err error
	switch at := q.Message.Position; {
	case q.Verb == frame.Deliver:
		return e.call(channel, q)
	case q.Verb == frame.List:
		return frame.Reply{Payload: e.list(channel, at)}
	case q.Verb == frame.Ack && at.After(channel.released):
		err = fmt.Errorf("channel %s has not reached position %v", channel.Name, at)
	case q.Verb == frame.Ack && channel.groups[0].name != "":
		err = fmt.Errorf("channel %s is kept for named groups, and only their subscribers can ack it", channel.Name)
	case q.Verb == frame.Ack:
		channel.Ack(at)
	case !channel.IsDeadLetters():
		err = errors.New("that can be asked only on the dead letters' channel")
	case q.Verb == frame.Command:
		return e.command(q)
	case q.Verb == frame.Reshard:
		return e.reshard(q.Message.Payload)
	default:
		err = e.settle(at, q.Verb == frame.Retry)
	}
	if err != nil {
		return Refuse(err)
	}
	return frame.Reply{}
}

func (e *Engine) call(channel *Channel, q *frame.Request) frame.Reply {
	m := q.Message
	if err := e.admit(&channel.Routing, m); err != nil {
		return Refuse(err)
	} else if e.place.Place.Count > 1 && channel.Routing.Partition(m.Type, m.Payload) == shard.Broadcast {
		e.countBroadcast(channel, m)
	}
	return e.reply(cause.Origin{Kind: cause.Call, Channel: channel.id}, q, func() (*transport.Message, error) { return e.handle(channel, q.Message) })
}

// Refuse returns the reply to a request that has failed.
func Refuse(err error) frame.Reply {
	return frame.Reply{Outcome: frame.Failed, Payload: []byte(describe(err))}
}

// reply runs a request's handler. It makes no dead letter of a failure, since the caller is told of it.
func (e *Engine) reply(origin cause.Origin, q *frame.Request, handle func() (*transport.Message, error)) frame.Reply {
	e.Counters.Processed++
	m, start := transport.Message{Position: Position{Seq: q.Serial}, Type: q.Message.Type, Payload: q.Message.Payload}, len(e.record)
	reply, err := handle()
	origin.Source = q.Key
	e.blame(start, origin, m)
	switch {
	case err != nil:
		if stack := stackOf(err); stack != "" {
			e.Complain("a handler panicked, and its caller has been told", "message", e.messageName(m.Type), "cause", describe(err), "stack", stack)
		}
		return Refuse(err)
	case reply.Type == 0:
		return frame.Reply{}
	}
	return frame.Reply{Type: reply.Type, Payload: reply.Payload}
}

// list returns about a frame's worth of the waiting messages after a position.
func (e *Engine) list(channel *Channel, after Position) (listed []byte) {
	for cursor := (outbox.Cursor{After: after}); len(listed) == 0; {
		batch := channel.Read(&cursor)
		if batch.Empty() {
			break
		}
		for !batch.Empty() {
			if m := batch.Pop(); !channel.IsDeadLetters() || !e.IsSettled(m.Position) {
				listed = frame.AppendListed(listed, m)
			}
		}
	}
	return listed
}
