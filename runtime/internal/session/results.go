package session

import (
	"github.com/tandem-platform/tandem/journal/block"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/transport/frame"
)

type receipt struct {
	record uint64
	last   engine.Position
}

type heldReply struct {
	record uint64
	bytes  int
}

func (v *Service) holdAck(s *session, last engine.Position) {
	record := v.engine.Last().Seq
	if v.engine.Pending() {
		record++
	}
	if count := s.receipts.Len(); count > 0 && s.receipts.At(count-1).record == record {
		s.receipts.At(count - 1).last = last
	} else {
		s.receipts.Push(receipt{record, last})
	}
	if record <= v.stable {
		v.env.WakeNow()
	}
}

func (v *Service) holdReply(s *session, reply frame.Reply) {
	before := len(s.replies)
	s.replies = reply.AppendTo(s.replies)
	s.held.Push(heldReply{v.engine.Last().Seq + 1, len(s.replies) - before})
}

func (v *Service) holdWelcome(s *session) {
	v.engine.Draft.Want()
	s.welcomeRecord = v.engine.Last().Seq + 1
}

// Progress is how far a primary's records have got.
type Progress struct {
	Stable   uint64
	Retained uint64 // their bytes are in the retained segments' files
	Synced   uint64 // on this node
}

// Release lets out all that the stable mark has passed.
func (v *Service) Release(progress Progress, confident bool) {
	stable := progress.Stable
	v.stable = stable
	v.engine.Channels.Release(stable)
	v.ReleaseJobs(progress)
	for _, s := range v.server.sessions {
		if s.phase == confirming && s.welcomeRecord <= stable {
			s.answerHello()
		}
		switch s.phase {
		case inbound:
			s.acknowledge(stable)
		case outbound:
			v.deliver(s)
		case calling:
			s.releaseReplies(stable)
		default:
			continue
		}
		if s.phase == closed {
			continue
		}
		if confident && s.upstream == nil && s.Backlog() == 0 && s.SinceWrite() >= frame.BeatInterval {
			s.Out = block.Append(s.Out, frame.KindBeat, nil)
		}
		s.Flush()
		if s.Broken() && s.phase != outbound {
			s.close()
		}
	}
}

func (s *session) acknowledge(stable uint64) {
	if s.receipts.Len() == 0 || s.receipts.Front().record > stable {
		return
	}
	for s.receipts.Len() > 1 && s.receipts.At(1).record <= stable {
		s.receipts.Pop()
	}
	if s.Backlog() < clientBacklogBytes {
		s.Out = frame.AppendAck(s.Out, s.receipts.Pop().last)
	}
}

func (s *session) releaseReplies(stable uint64) {
	bytes := 0
	for s.held.Len() > 0 && s.held.Front().record <= stable {
		bytes += s.held.Pop().bytes
	}
	if bytes > 0 {
		s.Out = append(s.Out, s.replies[:bytes]...)
		s.replies = append(env.Reuse(s.replies), s.replies[bytes:]...)
	}
}
