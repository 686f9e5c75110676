package session

import (
	"fmt"
	"slices"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/request"
)

// takeRequests carries out a session's requests, for as long as it is admitted and reads its replies.
func (v *Service) takeRequests(s *session) {
	admits := v.Admits
	if s.hello.Mode == frame.Manage {
		admits = v.engine.HasRoom // an operator may be about to end a pause
	}
	mayTake := func() bool {
		return s.phase != closed && admits() && len(s.heldReplies)+s.Backlog() < clientBacklogBytes
	}
	before := len(s.heldReplies)
	w := &v.window
	for more := true; more && mayTake() && v.readWindow(s); {
		taken := 0
		for d, q := range v.requests.Prefetched(s.channel, w.requests) {
			more = mayTake() && d.Ready(s.channel, q)
			if !more {
				break
			}
			reply := v.replyTo(s, d, q)
			s.heldReplies = reply.AppendTo(s.heldReplies)
			taken++
		}
		w.empty(s, taken)
	}
	if bytes := len(s.heldReplies) - before; bytes > 0 {
		v.holdReplies(s, bytes)
	}
}

func (v *Service) replyTo(s *session, d request.Dispatcher, q *frame.Request) frame.Reply {
	if err := s.authorizeRequest(q); err != nil {
		return frame.Reply{ID: q.ID, Outcome: frame.Forbidden, Payload: []byte(err.Error())}
	}
	isSubscriber := func(other *session) bool { return other.holds(s.channel, frame.Subscribe) }
	if q.Verb.Settles() && slices.ContainsFunc(v.server.sessions, isSubscriber) {
		reply := request.Refuse(fmt.Errorf("channel %s has a subscriber, and its messages are for that to deal with", s.channel.Name))
		reply.ID = q.ID
		return reply
	}
	place := v.engine.Shard.Place()
	v.engine.ActFor(v.server.requesterOf(s, q))
	reply := d.Answer(s.channel, q)
	v.engine.ActFor(frame.Requester{})
	if reply.Outcome == frame.Deferred {
		reply = v.await(s, reply)
	}
	if reply.Outcome == frame.Busy {
		v.gate.Refused(string(reply.Payload))
	}
	if v.engine.Shard.Place() != place {
		// All that was routed by the old layout must end before any more of it is read.
		v.server.dismiss("the app has been resharded", func(s *session) bool { return s.hello.Mode != frame.Manage || s.awaited > 0 })
		clear(v.awaited)
	}
	return reply
}
