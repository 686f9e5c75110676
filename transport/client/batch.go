package client

import (
	"context"
	"errors"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/transport"
)

// One round trip carries up to this many calls, and about frame.BatchBytes.
const maxBatchCalls = 1024

var errNoOutcome = errors.New("the app has answered a batch with no outcome")

// BatchedCall is one of the calls of [Caller.CallSome]. It serves a node's HTTP port; apps have no need of it.
type BatchedCall struct {
	// Key must not be empty. With a Serial that rises, one key can serve for one call after another.
	Key     string
	Serial  uint64
	Payload []byte

	// The outcome, as Call would give it.
	Answered bool
	Reply    transport.Message
	Err      error

	deferred bool // its handler has run, and it must be asked for alone
}

// CallSome makes one round trip, in which it has at least one of the calls run or answered, and as many others as it can.
// Call it again for the rest. A shard handles its calls in order, and none after one for which it had no room.
//
// If strict, the order holds across shards too, and no call runs after one that fails.
// The first call must be unanswered. After an error, any that is unanswered may or may not have taken effect.
func (c *Caller) CallSome(ctx context.Context, messageType uint32, calls []BatchedCall, strict bool) error {
	q := frame.Request{Verb: frame.DeliverEach, Message: transport.Message{Type: messageType}}
	if strict {
		q.Verb = frame.DeliverUntilFailure
	} else {
		calls = calls[firstToAsk(calls):]
	}
	chosen := c.exchange.choose(messageType, calls, strict)
	first := transport.Message{Type: messageType, Payload: calls[0].Payload}
	if len(chosen) == 0 {
		return c.callAlone(ctx, first, &calls[0])
	}
	for _, call := range chosen {
		q.Message.Payload = frame.AppendCall(q.Message.Payload, call.Key, call.Serial, call.Payload)
	}
	answer, err := c.exchange.askFor(ctx, c.shard, &q, first)
	if err != nil {
		return err
	}
	if len(answer.Payload) == 0 {
		return errNoOutcome
	}
	r := wire.NewReader(answer.Payload)
	for i := 0; i < len(chosen) && r.More(); i++ {
		outcome := frame.ReadOutcome(r)
		switch {
		case r.Err() != nil:
		case outcome.Outcome == frame.Deferred:
			chosen[i].deferred = true
		default:
			chosen[i].answer(judge(outcome))
		}
	}
	return r.Finish()
}

// firstToAsk passes over deferred calls while any after them has yet to run, since their replies may depend on it.
func firstToAsk(calls []BatchedCall) int {
	for i := range calls {
		switch call := &calls[i]; {
		case errors.Is(call.Err, ErrBusy):
			return 0
		case !call.Answered && !call.deferred:
			return i
		}
	}
	return 0
}

func (call *BatchedCall) answer(reply frame.Reply, err error) {
	call.Answered = true
	call.Reply = transport.Message{Type: reply.Type, Payload: reply.Payload}
	call.Err = err
}

func (c *Caller) callAlone(ctx context.Context, m transport.Message, call *BatchedCall) error {
	reply, err := c.exchange.ask(ctx, c.shard, frame.Request{Verb: frame.Deliver, Key: call.Key, Serial: call.Serial, Message: m})
	_, failed := errors.AsType[*Failure](err)
	if err != nil && !failed && !errors.Is(err, ErrKeyReused) && !errors.Is(err, ErrBusy) && !errors.Is(err, ErrUnanswered) {
		return err
	}
	call.answer(reply, err)
	return nil
}

// choose returns the unanswered calls that can go in one request with the first. It
// returns none if the first must go alone, because it is large, has been deferred, or is for every shard.
func (x *exchange) choose(messageType uint32, calls []BatchedCall, strict bool) (chosen []*BatchedCall) {
	x.mutex.Lock()
	router := x.router
	x.mutex.Unlock()
	shard, _ := router.route(messageType, calls[0].Payload)
	bytes := 0
	for i := 0; i < len(calls) && len(chosen) < maxBatchCalls; i++ {
		call := &calls[i]
		if call.Answered || call.deferred && i > 0 {
			continue
		}
		from, to := router.route(messageType, call.Payload)
		if to-from > 1 || call.deferred || from != shard && strict {
			break
		}
		if from != shard {
			continue
		}
		bytes += len(call.Key) + len(call.Payload)
		if bytes > 2*frame.BatchBytes {
			break
		}
		chosen = append(chosen, call)
	}
	return chosen
}
