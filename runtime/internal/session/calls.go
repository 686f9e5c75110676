package session

import (
	"fmt"
	"slices"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/request"
)

// takeRequests carries out a session's requests, for as long as it is admitted and reads its replies.
func (v *Service) takeRequests(s *session) {
	admits := v.Admits
	if s.hello.Mode == frame.Manage {
		admits = v.engine.HasRoom // an operator may be about to end a pause
	}
	before := len(s.heldReplies)
	for s.phase != closed && admits() && len(s.heldReplies)+s.Backlog() < clientBacklogBytes {
		q, b := v.readRequest(s)
		if b == nil {
			break
		}
		if !v.requests.Ready(s.channel, &q) {
			s.PutBack(b) // until the disk has been read
			break
		}
		reply := v.replyTo(s, &q)
		s.heldReplies = reply.AppendTo(s.heldReplies)
	}
	if bytes := len(s.heldReplies) - before; bytes > 0 {
		v.holdReplies(s, bytes)
	}
}

// readRequest returns a session's next request and its frame, or a nil frame.
func (v *Service) readRequest(s *session) (q frame.Request, b block.Block) {
	b = v.read(s)
	if b == nil {
		return q, nil
	}
	q, err := frame.ParseRequest(b)
	if err == nil && q.Verb.Delivers() != (s.hello.Mode == frame.Call) {
		err = frame.Unexpected(b)
	}
	if err != nil {
		s.fail(err, v.engine)
		return q, nil
	}
	return q, b
}

func (v *Service) replyTo(s *session, q *frame.Request) frame.Reply {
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
	reply := v.requests.Answer(s.channel, q)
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
