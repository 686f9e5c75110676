package sim

import (
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/testapps/ledger"
)

func TestASubscribersLastAckIsReadThoughWritingToItFails(t *testing.T) {
	const earlierAcks = 3000 // more than a node reads before it next writes
	play(t, nil, func(s scene) bool {
		s.quiesce()
		o, waiting := s.observers[0], func() uint64 { return s.primary.status().OutboxMessages["entries"] }
		o.stalledUntil = s.now + 3*time.Second
		s.order(s.senders[0], ledger.ActionDeposit)
		s.await("an entry that waits for its ack", func() bool { return waiting() == 1 })
		s.runFor(time.Second)

		// The acks and the reset are both there when the node wakes, with a beat due.
		s.primary.pausedUntil = s.now + frame.HeartbeatInterval
		atNode, last := o.link.conn.(*conn).peer, o.last
		for range earlierAcks {
			atNode.received = frame.AppendAck(atNode.received, last)
		}
		last.Seq++
		atNode.received = frame.AppendAck(atNode.received, last)
		atNode.reset()
		s.runFor(time.Second)
		s.expect(waiting() == 0, "the last ack to have been taken")
		return false
	})
}
