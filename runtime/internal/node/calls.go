package node

import (
	"fmt"
	"slices"

	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/ring"
	"github.com/tandem-platform/tandem/transport/frame"
)

// heldReplies is a session's replies that wait for their records to be stable.
type heldReplies struct {
	frames []byte
	each   ring.Queue[heldReply]
}

type heldReply struct {
	record uint64
	bytes  int
}

// answer carries out a session's requests, for as long as the batch has room.
// Managing a channel is how a full outbox is emptied, so that goes on regardless.
func (n *Node) answer(s *session) {
	for n.engine.HasRoom() && n.handover == nil && (n.intake.crowded == "" && n.engine.Serving() || s.hello.Mode == frame.Manage) &&
		len(s.replies.frames)+s.backlog() < clientBacklogBytes {
		q, ok := n.readRequest(s)
		if !ok {
			return
		}
		reply := n.replyTo(s, &q)
		held, before := &s.replies, len(s.replies.frames)
		held.frames = reply.AppendTo(held.frames)
		held.each.Push(heldReply{n.engine.Last().Seq + 1, len(held.frames) - before})
	}
}

func (n *Node) readRequest(s *session) (q frame.Request, ok bool) {
	b, err := s.next(n.now)
	if b != nil {
		if q, err = frame.ParseRequest(b); err == nil && (q.Verb == frame.Deliver) != (s.hello.Mode == frame.Call) {
			err = frame.Unexpected(b)
		}
	}
	if err != nil {
		n.endSession(s, err)
	} else if b == nil {
		n.makeRoom(s)
	}
	return q, b != nil && err == nil
}

func (n *Node) replyTo(s *session, q *frame.Request) frame.Reply {
	if err := s.authorizeRequest(q); err != nil {
		n.engine.WantRecord()
		return frame.Reply{ID: q.ID, Outcome: frame.Forbidden, Payload: []byte(err.Error())}
	}
	subscriber := func(other *session) bool {
		admitted := other.phase == outbound || other.phase == confirming && other.unwelcome == nil
		return admitted && other.hello.Mode == frame.Subscribe && other.channel == s.channel
	}
	if q.Verb.Settles() && slices.ContainsFunc(n.sessions, subscriber) {
		n.engine.WantRecord()
		reply := engine.Refuse(fmt.Errorf("channel %s has a subscriber, and its messages are for that to deal with", s.channel.Name))
		reply.ID = q.ID
		return reply
	}
	if q.Verb == frame.Reshard {
		defer n.noticeReshard(n.engine.Place())
	}
	return n.engine.Answer(s.channel, q)
}

func (s *session) releaseReplies(stable uint64) {
	held, bytes := &s.replies, 0
	for held.each.Len() > 0 && held.each.Front().record <= stable {
		bytes += held.each.Pop().bytes
	}
	if bytes > 0 {
		s.out = append(s.out, held.frames[:bytes]...)
		held.frames = append(reuse(held.frames), held.frames[bytes:]...)
	}
}
