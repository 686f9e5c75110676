package node

import (
	"time"

	"github.com/tandem-platform/tandem/journal/block"
	"github.com/tandem-platform/tandem/transport/frame"
)

// Receivers' acks are replicated in the next record. If none comes, one is made this late.
const trimDelay = 20 * time.Millisecond

// intake is the state of a primary's processing.
type intake struct {
	turn          int // which session goes first, so that none starves
	timersHogged  bool
	ledFrom       uint64 // the last record before this node began to lead
	sealedAt      time.Duration
	blockedAt     time.Duration // when the disk last had room
	crowded       string        // a channel whose outbox holds clients back, if any
	full          bool          // it holds other apps back too
	reportAt      time.Duration
	pauseReportAt time.Duration
	roomy         []leave // oldest first
	chosen        []byte  // scratch, for a subscriber that wants only some messages
}

// process runs one batch: whatever has arrived, without waiting for more.
func (n *Node) process() {
	n.watchOutboxes()
	n.watchPause()
	if !n.windowHasRoom() {
		n.excuseUpstreams()
		return
	}
	n.engine.Begin(n.replica.Epoch(), n.world.Clock.Wall())
	if err := n.engine.Start(); err != nil {
		n.fail(&Fatal{err})
		return
	}
	// Timers go first, unless they took all of the last batch.
	if n.intake.timersHogged {
		n.intake.timersHogged = false
		n.serveSessions()
		n.fireTimers()
	} else {
		n.fireTimers()
		n.intake.timersHogged = !n.engine.HasRoom()
		n.serveSessions()
	}
	n.wakeForTimers()
	if !n.engine.HasRoom() {
		n.wait = 0
	}
	checkpoint := n.checkpointDue()
	trim := n.engine.HasAcks() && n.handover == nil
	if trim && n.intake.crowded == "" && n.now < n.intake.sealedAt+trimDelay {
		trim = false
		n.wakeBy(n.intake.sealedAt + trimDelay)
	}
	if n.engine.Pending() || checkpoint || trim {
		n.replicate(n.engine.Seal(n.replica.Stable(), checkpoint), checkpoint)
	}
	if trim && n.intake.crowded != "" {
		n.wait = 0 // the trim may have made room
	}
}

// serveSessions goes round them. A batch that fills up leaves the next to begin
// where it stopped, so that each has its turn however many there are. The node's own
// process counts as one more.
func (n *Node) serveSessions() {
	first, count := n.intake.turn, len(n.sessions)+1
	for i := range count {
		at := (first + i) % count
		if n.engine.HasRoom() {
			n.intake.turn = at + 1
		}
		if at == count-1 {
			n.runJobs()
			continue
		}
		switch s := n.sessions[at]; {
		case s.phase == inbound:
			n.take(s)
		case s.phase == calling:
			n.answer(s)
		case s.phase == parked && n.handover == nil:
			n.confirm(s)
		}
	}
}

// Timers wait when clients do, or a timeout would blame a client for being held back.
func (n *Node) timersMayFire() bool {
	return n.handover == nil && n.intake.crowded == "" && n.engine.Serving()
}

func (n *Node) fireTimers() {
	if n.timersMayFire() {
		n.engine.FireTimers()
	}
}

func (n *Node) wakeForTimers() {
	if due, pending := n.engine.NextTimer(); pending && n.timersMayFire() {
		n.wakeBy(n.now + min(due.Sub(n.engine.Now()), n.wait))
	}
}

// windowHasRoom reports whether another record may be made.
func (n *Node) windowHasRoom() bool {
	behind := n.diskIsBehind()
	if !behind {
		n.intake.blockedAt = n.now
	}
	return !behind &&
		n.engine.Last().Seq-max(n.replica.Stable(), n.intake.ledFrom) < n.limits.WindowRecords &&
		n.tail.bytes < n.limits.TailBytes+n.limits.BacklogBytes &&
		(n.feed == nil || n.feed.backlog() < n.limits.BacklogBytes)
}

// watchOutboxes decides whom to push back on. Clients wait as soon as an outbox
// outgrows memory. Other apps wait only when it is full, because they may be
// its receivers: apps in a cycle then drain each other instead of deadlocking.
// Unread dead letters hold nobody back until then either.
func (n *Node) watchOutboxes() {
	in := &n.intake
	in.crowded, in.full = "", false
	for _, c := range n.engine.Channels() {
		if c.Outbox.Full() || !in.full && c.Outbox.Spilling() && !c.IsDeadLetters() {
			in.crowded, in.full = c.Name, c.Outbox.Full()
		}
	}
	switch {
	case in.crowded == "":
		in.reportAt = n.now + firstWaitReport
	case n.now >= in.reportAt && in.full:
		in.reportAt = n.now + waitReport
		n.log.Error("an outbox is full: no message is taken until its channel is read", "channel", in.crowded, "limit_bytes", n.limits.OutboxBytes)
	case n.now >= in.reportAt:
		in.reportAt = n.now + waitReport
		n.log.Warn("an outbox has outgrown memory: senders wait until its channel is read", "channel", in.crowded, "limit_bytes", n.limits.OutboxMemoryBytes)
	}
}

// take processes what a session has sent, for as long as the batch has room.
func (n *Node) take(s *session) {
	for n.engine.HasRoom() && n.handover == nil && n.engine.Serving() && !n.intake.full && (s.upstream != nil || n.intake.crowded == "") {
		if s.batch.Empty() && !n.readBatch(s) {
			return
		}
		last := n.engine.Process(s.source, s.channel, &s.batch)
		// Even a duplicate waits: its first copy may be in a record that is not yet stable.
		record := n.engine.Last().Seq
		if n.engine.Pending() {
			record++
		}
		if count := s.receipts.Len(); count > 0 && s.receipts.At(count-1).record == record {
			s.receipts.At(count - 1).last = last
		} else {
			s.receipts.Push(receipt{record, last})
		}
		if record <= n.replica.Stable() {
			n.wait = 0
		}
	}
	s.heardAt = n.now // it is not being listened to, so its silence means nothing
}

// readBatch reports whether it has put a batch in s.batch.
func (n *Node) readBatch(s *session) bool {
	for {
		b, err := s.next(n.now)
		switch {
		case err != nil:
		case b == nil:
			n.makeRoom(s)
			return false
		case b.Kind() == frame.KindBeat && s.upstream != nil:
			continue
		case b.Kind() == frame.KindGoodbye && s.upstream == nil:
			n.engine.Forget(s.source)
			s.close()
			return false
		default:
			s.batch, err = frame.ParseBatch(b)
		}
		if err != nil {
			n.endSession(s, err)
		}
		return err == nil
	}
}

// replicate sends a record on its way to the backup and the disk.
func (n *Node) replicate(record block.Block, checkpoint bool) {
	last := n.engine.Last()
	n.intake.sealedAt = n.now
	n.stages.sealed(last.Seq, n.steppedAt, n.engine.BegunAt(), n.world.Clock.Elapsed())
	n.drainScan() // rows that the record changes must reach a joining backup before it does
	if n.feed != nil && n.feed.accepted {
		n.feed.out = append(n.feed.out, record...)
		n.feed.flush(n.now)
	}
	n.disk.queue(record, last.Seq, n.now)
	n.disk.advance(n.now, true, n.replica.WantsSync())
	if n.config.Peer != "" {
		n.tail.add(last, record)
	}
	n.snapshots.count(len(record))
	if checkpoint {
		n.beginSnapshot()
		n.seedFeed()
	}
}
