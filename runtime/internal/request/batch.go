package request

import (
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/transport"
)

// answerBatch answers the first few of a batch's calls. None may overtake one for which
// there was no room. One for another shard is left too: the batch was made before a reshard.
func (d Dispatcher) answerBatch(channel *engine.Channel, batch *frame.Request) frame.Reply {
	e := d.Engine
	answer := frame.Reply{ID: batch.ID}
	r := wire.NewReader(batch.Message.Payload)
	window := make([]frame.Request, 0, WindowSize)
	for r.More() {
		window = readCalls(window[:0], r, batch.Message.Type)
		for d, call := range d.Prefetched(channel, window) {
			if len(answer.Payload) > 0 && !e.Shard.Admits(channel, call.Message) {
				return answer
			}
			reply := d.answerOne(channel, call)
			if reply.Outcome == frame.Deferred {
				reply.Payload = nil // the client asks again, for this call alone
			}
			answer.Payload = reply.AppendOutcome(answer.Payload)
			stops := reply.Outcome == frame.Busy || reply.Outcome != frame.Done && batch.Verb == frame.DeliverUntilFailure
			if stops || !e.HasRoom() || len(answer.Payload) > frame.BatchReplyBytes {
				return answer
			}
		}
	}
	if r.Err() != nil && len(answer.Payload) == 0 {
		answer = Refuse(r.Err())
		answer.ID = batch.ID
	}
	return answer
}

// readCalls fills a window with a batch's next calls, up to any that is malformed.
func readCalls(window []frame.Request, r *wire.Reader, messageType uint32) []frame.Request {
	for r.More() && len(window) < WindowSize {
		call := frame.Request{Verb: frame.Deliver, Message: transport.Message{Type: messageType}}
		frame.ReadCall(r, &call)
		if r.Err() == nil {
			window = append(window, call)
		}
	}
	return window
}
