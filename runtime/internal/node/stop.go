package node

import (
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

// stop is a node's orderly end.
type stop struct {
	last    uint64        // the node's last record when it was told to stop
	waitTo  time.Duration // for word that that record is stable
	retired bool
}

// Stop begins an orderly end: a primary finishes what it has taken and hands
// over if it can, and the folder is marked as whole. Then Err is env.ErrStopped.
func (n *Node) Stop() {
	if n.stop != nil {
		return
	}
	n.env.Stopping = true
	n.stop = &stop{last: n.engine.Last().Seq, waitTo: n.env.Now() + n.env.Limits.Timeout/3}
	if n.leader != nil && n.leader.handover == nil {
		n.leader.beginHandover(func(error) {})
	}
}

func (n *Node) advanceStop() {
	switch s := n.stop; {
	case s == nil, n.leader != nil && n.leader.handover != nil:
	case n.follower.Installing():
		n.env.Fail(env.ErrStopped) // the folder has its old history, and whatever mark went with that
	case n.replica.InSync() && n.replica.Stable() < s.last && n.env.Now() < s.waitTo:
		// Without the primary's next heartbeat, readers of the folder would leave out records that have been acked.
	case !s.retired:
		s.retired = true
		if n.leader != nil {
			n.leader.sender.HangUp()
		}
		n.follower.HangUp()
		n.replica.Retire()
	case n.storage.Journal.Idle() && n.replica.Retired():
		n.env.Fail(env.ErrStopped)
	default:
		n.env.WakeBy(n.env.Now() + replica.RetirementPoll)
	}
}
