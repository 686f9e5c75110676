package node

import (
	"cmp"

	"github.com/tandem-platform/tandem/journal/block"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/frame"
)

// A client that reads slowly is sent no more while this much waits for it.
const clientBacklogBytes = 256 << 10

// release lets out all that the stable mark has passed: welcomes, messages, replies and acks.
func (n *Node) release() {
	stable, confident := n.replica.Stable(), n.replica.Confident()
	if n.stages.awaited(stable) {
		stableAt := n.world.Clock.Elapsed()
		defer func() { n.stages.released(stable, stableAt, n.world.Clock.Elapsed()) }()
	}
	n.released = stable
	n.engine.Release(stable)
	n.releaseJobs()
	n.tail.trim(stable, n.limits.TailBytes)
	for _, s := range n.sessions {
		if s.phase == confirming && s.welcomeRecord <= stable {
			s.answerHello()
		}
		switch s.phase {
		case inbound:
			s.acknowledge(stable)
		case outbound:
			n.deliver(s)
		case calling:
			s.releaseReplies(stable)
		default:
			continue
		}
		if s.phase == closed {
			continue
		}
		if confident && s.upstream == nil && s.backlog() == 0 && n.now-s.wroteAt >= frame.BeatInterval {
			s.out = block.Append(s.out, frame.KindBeat, nil)
		}
		// A session that is pushed back on is not read, so reading would not tell. A
		// subscriber always is, and may have left its last ack to be read.
		if s.flush(n.now); s.broken && s.phase != outbound {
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
	if s.backlog() < clientBacklogBytes {
		s.out = frame.AppendAck(s.out, s.receipts.Pop().last)
	}
}

// deliver takes a subscriber's acks, and sends it more.
func (n *Node) deliver(s *session) {
	const acksPerStep = 1024
	for range acksPerStep {
		b, err := s.next(n.now)
		if b == nil && err == nil {
			break
		}
		if err == nil {
			err = s.takeAck(b)
		}
		if err != nil {
			n.endSession(s, err)
			return
		}
	}
	if s.group != nil && s.group.Acked(s.hello.Member.Index).After(s.cursor.After) {
		s.cursor.After = s.group.Acked(s.hello.Member.Index)
	}
	for read := 0; s.backlog() < clientBacklogBytes && read < 2*clientBacklogBytes; {
		batch := s.channel.Read(&s.cursor)
		if read += len(batch.Packed); batch.Empty() {
			return
		} else if s.channel.IsDeadLetters() {
			n.sendLetters(s, batch)
		} else if s.wanted == nil {
			s.out = batch.AppendTo(s.out)
		} else {
			s.out = batch.AppendChosen(s.out, &n.intake.chosen, s.wanted)
		}
	}
	if s.flush(n.now); s.backlog() < clientBacklogBytes {
		n.wait = 0
	}
}

// sendLetters sends a reader the dead letters in a batch that are not settled.
// Letters that left the outbox before the batch were settled too, so the
// excerpt's span covers them, and the reader sees no gap.
func (n *Node) sendLetters(s *session, batch frame.Batch) {
	from := min(cmp.Or(s.lastLetter, s.hello.After.Seq)+1, batch.First.Seq)
	s.lastLetter = s.cursor.After.Seq
	batch.Span = frame.Span{From: from, Through: s.lastLetter}
	s.out = batch.AppendChosen(s.out, &n.intake.chosen, func(m transport.Message) bool {
		return !n.engine.IsSettled(m.Position) && (s.wanted == nil || s.wanted(m))
	})
}

func (s *session) takeAck(b block.Block) error {
	acked, err := frame.ParseAck(b)
	if err == nil && s.group != nil {
		s.group.Ack(s.hello.Member.Index, acked)
	}
	return err
}
