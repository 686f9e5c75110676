package node

import (
	"fmt"

	"github.com/tandem-platform/tandem/journal/block"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
	"github.com/tandem-platform/tandem/runtime/internal/ring"
	"github.com/tandem-platform/tandem/transport/frame"
)

// feed is a primary's link to its backup.
type feed struct {
	*link
	accepted bool // false while it waits for a checkpoint to seed from
	pulse    pulse
	acked    ack

	seededAt uint64
	piece    []byte            // the reader's
	wants    ring.Queue[piece] // of retained segments, at most piecesInFlight
}

// answerJoin answers another node's offer, or leaves it for a later step.
func (n *Node) answerJoin(s *session) {
	if n.replica.Leading() != n.leading {
		return // this step will change the role first
	}
	records, resumable := n.tail.after(s.join.Last)
	admission := n.replica.Admit(replica.Offer(s.join), resumable)
	if admission == replica.Decline {
		s.out = decline(n.replica.Holdings()).appendTo(s.out)
		s.close()
		return
	}
	n.closeFeed()
	if admission == replica.Hold {
		return
	}
	n.feed = &feed{link: s.link}
	s.phase = closed
	n.log.Info("a backup is joining", "from", s.conn.Remote(), "its_record", s.join.Last.Seq, "by_snapshot", admission == replica.Seed)
	if admission == replica.Resume {
		n.acceptFeed(accept{base: s.join.Last})
		n.feed.out = append(n.feed.out, records...)
	}
}

func (n *Node) acceptFeed(a accept) {
	a.primary, a.epoch, a.schema = n.self, n.replica.Epoch(), n.engine.Schema()
	n.feed.out, n.feed.accepted = a.appendTo(n.feed.out), true
}

// seedFeed makes the scan that has just begun feed a backup that waits for one.
func (n *Node) seedFeed() {
	if n.feed != nil && !n.feed.accepted {
		n.acceptFeed(accept{seed: true, base: n.engine.Last()})
		n.snapshots.current.seeds, n.feed.seededAt = true, n.engine.Last().Seq
	}
}

func (n *Node) readFeed() {
	for n.feed != nil && n.replica.Leading() {
		b, err := n.feed.next(n.now)
		if b != nil {
			err = n.fromBackup(b)
		}
		if err != nil {
			n.log.Warn("lost the backup", "error", err)
			n.replica.PeerLost()
			n.closeFeed()
		}
		if b == nil {
			return
		}
	}
}

func (n *Node) fromBackup(b block.Block) error {
	switch b.Kind() {
	case kindAck:
		a, err := parseAck(b)
		if err == nil && (a.Held > n.engine.Last().Seq || a.Written > a.Held || a.Synced > a.Written) {
			err = fmt.Errorf("its ack %+v is impossible", a.Progress)
		}
		if err == nil {
			n.feed.acked = a
			n.replica.BackupAcked(a.Progress, a.installed)
		}
		return err
	case kindWant:
		return n.takeWant(b)
	case kindDigest:
		theirs, err := parseDigest(b)
		n.snapshots.mismatches++
		n.log.Error("the backup's state differs from this node's, and will be replaced", "record", theirs.seq)
		return err
	}
	return frame.Unexpected(b)
}

func (n *Node) writeFeed() {
	f := n.feed
	if !f.accepted {
		return
	}
	// Records carry the stable mark too, so that alone waits for the interval.
	now := pulse{n.replica.Epoch(), n.replica.WaitsForBackupSync(), f.pulse.stable}
	if now != f.pulse || f.backlog() == 0 && n.now-f.wroteAt >= n.limits.Timeout/10 {
		n.pulseFeed()
	}
	n.readWanted()
	waiting := f.backlog()
	if f.flush(n.now); f.backlog() > 0 && f.backlog() < waiting {
		n.replica.BackupReceiving()
	}
}

func (n *Node) pulseFeed() {
	f := n.feed
	f.pulse = pulse{n.replica.Epoch(), n.replica.WaitsForBackupSync(), n.replica.Stable()}
	f.out = f.pulse.appendTo(f.out)
}

func (n *Node) closeFeed() {
	if n.feed == nil {
		return
	}
	n.feed.close()
	n.feed = nil
	if s := n.snapshots.current; s != nil {
		s.seeds = false
	}
}

// unlinkPeer hangs up on a peer that the replica has given up.
func (n *Node) unlinkPeer() {
	if n.feed != nil {
		n.log.Warn("gave up on the backup, which is silent or stuck")
		n.closeFeed()
	}
	if n.follower != nil && n.follower.accepted {
		n.log.Warn("gave up on the primary, which is silent or replaced")
		n.closeFollower()
	}
}

func (n *Node) writePeer() {
	if n.feed != nil {
		n.writeFeed()
	} else if n.follower != nil {
		n.writePrimary()
	}
}
