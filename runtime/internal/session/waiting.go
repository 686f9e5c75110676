package session

import (
	"slices"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
)

const (
	// A client that waits for more replies than this, or leaves this much of them unread, must connect and ask again.
	maxAwaited      = engine.MaxWaiters + 1<<16
	maxAnswersBytes = 32 << 20
)

// awaiting is a request that waits for a deferred reply. The call itself is replicated, and this is not:
// after a failover, the client asks again.
type awaiting struct {
	session *session
	id      uint64
}

// await returns the notice for a request whose reply has been deferred.
func (v *Service) await(s *session, deferred frame.Reply) frame.Reply {
	ticket := string(deferred.Payload)
	earlier := slices.DeleteFunc(v.awaited[ticket], func(a awaiting) bool { return a.session.phase == closed })
	v.awaited[ticket] = append(earlier, awaiting{s, deferred.ID})
	s.awaited++
	if s.awaited > maxAwaited {
		s.refuse(false, "this connection awaits too many replies")
	}
	return frame.Notice(deferred.ID)
}

// HoldAnswers queues the deferred replies that the batch under way has given.
func (v *Service) HoldAnswers() {
	for _, answered := range v.engine.Waiters.TakeAnswered() {
		for _, a := range v.awaited[answered.Ticket] {
			answered.Reply.ID = a.id
			v.holdAnswer(a.session, &answered.Reply)
		}
		delete(v.awaited, answered.Ticket)
	}
}

func (v *Service) holdAnswer(s *session, reply *frame.Reply) {
	s.awaited--
	before := len(s.heldReplies)
	if before+s.Backlog() > maxAnswersBytes {
		s.refuse(false, "this connection has too many replies to read")
	}
	if s.phase != closed {
		s.heldReplies = reply.AppendTo(s.heldReplies)
		v.holdReplies(s, len(s.heldReplies)-before)
	}
}

// holdReplies adds to the last result if it can, so that a batch has few.
func (v *Service) holdReplies(s *session, bytes int) {
	if count := v.results.Len(); count > 0 {
		if last := v.results.At(count - 1); last.kind == replies && last.session == s && last.record > v.engine.Last().Seq {
			last.bytes += bytes
			return
		}
	}
	v.hold(result{kind: replies, session: s, bytes: bytes})
}
