package node

import (
	"cmp"
	"fmt"
)

// Check returns an error if one of the node's invariants is broken. The simulator calls it after every step.
func (n *Node) Check() error {
	if n.Err() != nil {
		return nil // its state may be half changed
	}
	d, last := &n.disk, n.engine.Last().Seq
	switch {
	case d.synced > d.written || d.written > d.queued || d.queued != last:
		return fmt.Errorf("the disk has synced %d, written %d and queued %d, and the last record is %d", d.synced, d.written, d.queued, last)
	case n.feed != nil && n.follower != nil:
		return fmt.Errorf("it both feeds a backup and dials a primary, at record %d", last)
	case n.serving && last-max(n.replica.Stable(), n.intake.ledFrom) > n.limits.WindowRecords:
		return fmt.Errorf("records %d to %d are not stable, which is over the window of %d", n.replica.Stable()+1, last, n.limits.WindowRecords)
	case n.feed != nil && n.feed.wants.Len() > piecesInFlight:
		return fmt.Errorf("the backup wants %d pieces at once", n.feed.wants.Len())
	case n.retention.written > last:
		return fmt.Errorf("the segments are written up to record %d, and the last is %d", n.retention.written, last)
	case n.serving:
		return cmp.Or(n.replica.Check(), n.engine.CheckChannels(n.replica.Stable()))
	}
	return n.replica.Check()
}
