package node

import (
	"cmp"
	"fmt"
)

// Check returns an error if one of the node's invariants is broken. The simulator calls it after every step.
func (n *Node) Check() error {
	if n.Err() != nil {
		return nil //nolint:nilerr // its state may be half changed
	}
	last := n.engine.Last().Seq
	err := cmp.Or(n.storage.Journal.Check(last), n.replica.Check())
	switch {
	case err != nil:
		return err
	case n.leader != nil && n.follower.Connected():
		return fmt.Errorf("it both leads and dials a primary, at record %d", last)
	case n.storage.Retained.Written() > last:
		return fmt.Errorf("the segments are written up to record %d, and the last is %d", n.storage.Retained.Written(), last)
	case n.primary == nil:
		return nil
	case n.leader.unstableRecords() > n.env.Limits.WindowRecords:
		return fmt.Errorf("%d records are not stable, which is over the window of %d", n.leader.unstableRecords(), n.env.Limits.WindowRecords)
	}
	return n.engine.Channels.Check()
}
