package session

import (
	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/env"
)

// result is something that may leave the node only once a record is stable. All of a
// Service's results wait in one queue, in the order of their records.
//
// A batch adds at most one for each session and channel, and one for each job and deferred reply, so the
// window of records that are not yet stable bounds the queue.
type result struct {
	record uint64
	kind   resultKind

	session  *session
	channel  *engine.Channel
	position engine.Position
	bytes    int
	job      ranJob
}

type resultKind int

const (
	welcome resultKind = iota // the answer to a session's hello
	ack                       // of a session's messages, up to a position
	replies                   // so many bytes of a session's held replies
	output                    // a channel's messages, up to a position
	outcome                   // of a job
)

// hold queues a result of the batch under way. The batch then makes a record even if it has changed
// nothing: once that record is stable, this node is known to have been the primary when it made the result.
func (v *Service) hold(r result) {
	v.engine.Draft.Want()
	r.record = v.engine.Last().Seq + 1
	v.results.Push(r)
}

// HoldOutput queues what the batch under way has sent on the channels. Call it just before the batch is sealed.
func (v *Service) HoldOutput() {
	for i, c := range v.engine.Channels.All() {
		if last := c.Outbox.Last(); last != v.heldOutput[i] {
			v.heldOutput[i] = last
			v.hold(result{kind: output, channel: c, position: last})
		}
	}
}

// Progress is how far a primary's records have got.
type Progress struct {
	Stable   uint64
	Retained uint64 // their bytes are in the retained segments' files
	Synced   uint64 // on this node
}

// Release lets go of every result whose record is stable. It answers jobs at once; Write sends the rest.
func (v *Service) Release(progress Progress) {
	for v.results.Len() > 0 && v.results.Front().record <= progress.Stable {
		switch r := v.results.Pop(); {
		case r.kind == output:
			r.channel.Release(r.position)
		case r.kind == outcome:
			v.jobs.awaitDisk(r.record, r.job)
		case r.session.phase == closed:
		case r.kind == welcome:
			r.session.answerHello()
		case r.kind == ack:
			r.session.stableAck = r.position
		case r.kind == replies:
			r.session.releaseReplies(r.bytes)
		}
	}
	v.jobs.answer(progress)
}

func (s *session) releaseReplies(bytes int) {
	s.Out = append(s.Out, s.heldReplies[:bytes]...)
	s.heldReplies = append(env.Reuse(s.heldReplies), s.heldReplies[bytes:]...)
}

// Write sends each session what has been released for it. A node that is not confident
// that it is still the primary sends no heartbeats, so that its clients look elsewhere.
func (v *Service) Write(confident bool) {
	for _, s := range v.server.sessions {
		switch s.phase {
		case inbound:
			s.acknowledge()
		case outbound:
			v.deliver(s)
		}
		if s.phase < inbound || s.phase == closed {
			continue
		}
		if confident && s.dialer == nil && s.Backlog() == 0 && s.SinceWrite() >= frame.HeartbeatInterval {
			s.Out = block.Append(s.Out, frame.KindHeartbeat, []byte(v.gate.ReasonFor(&s.feed)))
		}
		s.Flush()
		// A session under backpressure is not read, so reading would not tell that it has failed.
		// A subscriber always is, and may have left its last ack to be read.
		if s.Broken() && s.phase != outbound {
			s.close()
		}
	}
}

func (s *session) acknowledge() {
	if s.stableAck != (engine.Position{}) && s.Backlog() < clientBacklogBytes {
		s.Out = frame.AppendAck(s.Out, s.stableAck)
		s.stableAck = engine.Position{}
	}
}
