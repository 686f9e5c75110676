package session

import (
	"cmp"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/transport"
)

// deliver takes a subscriber's acks, and sends it more of the messages that are released.
func (v *Service) deliver(s *session) {
	if err := s.readAcks(); err != nil {
		s.fail(err, v.engine)
		return
	}
	if s.group != nil {
		v.gate.NoteSubscriber(s.channel)
	}
	for read := 0; s.Backlog() < clientBacklogBytes && read < 2*clientBacklogBytes; {
		batch := s.channel.Read(&s.cursor)
		read += len(batch.Packed)
		switch {
		case batch.Empty():
			return
		case s.channel.IsDeadLetters():
			v.sendLetters(s, batch)
		case s.wanted != nil:
			s.Out = batch.AppendChosen(s.Out, &v.chosen, s.wanted)
		default:
			s.Out = batch.AppendTo(s.Out)
		}
	}
	s.Flush()
	if s.Backlog() < clientBacklogBytes {
		v.env.WakeNow()
	}
}

func (s *session) readAcks() error {
	const perStep = 1024
	member := s.hello.Member.Index
	for range perStep {
		b, err := s.Next()
		if err != nil {
			return err
		}
		if b == nil {
			break
		}
		if b.Kind() == frame.KindHeartbeat && s.dialer != nil {
			continue
		}
		acked, err := frame.ParseAck(b)
		if err != nil {
			return err
		}
		if s.group != nil {
			s.group.Ack(member, acked)
		}
	}
	if s.group != nil && s.group.Acked(member).After(s.cursor.After) {
		s.cursor.After = s.group.Acked(member)
	}
	return nil
}

// sendLetters sends a reader the dead letters in a batch that are not settled.
// Letters that left the outbox before the batch were settled too, so the
// sparse batch's span covers them, and the reader sees no gap.
func (v *Service) sendLetters(s *session, batch frame.Batch) {
	from := min(cmp.Or(s.lastLetter, s.hello.After.Seq)+1, batch.First.Seq)
	s.lastLetter = s.cursor.After.Seq
	batch.Span = frame.Span{From: from, Through: s.lastLetter}
	s.Out = batch.AppendChosen(s.Out, &v.chosen, func(m transport.Message) bool {
		return !v.engine.DeadLetters.IsSettled(m.Position) && (s.wanted == nil || s.wanted(m))
	})
}
