package request

import (
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/store"
	"github.com/tandem-platform/tandem/transport"
)

// answerBatch answers the first few of a batch's calls. None may overtake one for which
// there was no room. One for another shard is left too: the batch was made before a reshard.
func (d Dispatcher) answerBatch(channel *engine.Channel, batch *frame.Request) frame.Reply {
	e := d.Engine
	answer := frame.Reply{ID: batch.ID}
	call := frame.Request{Verb: frame.Deliver, Message: transport.Message{Type: batch.Message.Type}}
	r := wire.NewReader(batch.Message.Payload)
	for count := 0; r.More(); count++ {
		if count%store.Places == 0 {
			d.prefetch(channel, *r, batch.Message.Type)
		}
		frame.ReadCall(r, &call)
		isFirst := len(answer.Payload) == 0
		if r.Err() != nil && isFirst {
			answer = Refuse(r.Err())
			answer.ID = batch.ID
		}
		if r.Err() != nil || !isFirst && !e.Shard.Admits(channel, call.Message) {
			break
		}
		reply := d.Answer(channel, &call)
		if reply.Outcome == frame.Deferred {
			reply.Payload = nil // the client asks again, for this call alone
		}
		answer.Payload = reply.AppendOutcome(answer.Payload)
		stops := reply.Outcome == frame.Busy || reply.Outcome != frame.Done && batch.Verb == frame.DeliverUntilFailure
		if stops || !e.HasRoom() || len(answer.Payload) > frame.BatchReplyBytes {
			break
		}
	}
	return answer
}

// prefetch prefetches for the next calls of a batch. Any that is malformed is refused in its turn.
func (d Dispatcher) prefetch(channel *engine.Channel, r wire.Reader, messageType uint32) {
	calls := make([]engine.Call, 0, store.Places)
	for r.More() && len(calls) < cap(calls) {
		var q frame.Request
		frame.ReadCall(&r, &q)
		calls = append(calls, engine.Call{Key: q.Key, Serial: q.Serial, Type: messageType, Payload: q.Message.Payload})
	}
	d.Engine.PrefetchFor(channel, calls)
}
