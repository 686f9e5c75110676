package node

import (
	"errors"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

var (
	errNotPrimary = errors.New("this node is not the primary")
	errNoBackup   = errors.New("there is no backup in sync to hand over to")
)

// handover is a primary's giving up of its role. Intake stops while it lasts.
type handover struct {
	deadline time.Duration
	done     func(error)
}

// Switchover hands the primary's role to the backup. It calls done when this
// node has stopped leading, or has found that it cannot.
func (n *Node) Switchover(done func(error)) {
	switch {
	case !n.leading:
		done(errNotPrimary)
	case n.handover != nil:
		done(errors.New("a switchover is already under way"))
	case !n.replica.Paired():
		done(errNoBackup)
	case n.replica.WitnessTrouble() != nil:
		done(fmt.Errorf("the witness does not answer: %w", n.replica.WitnessTrouble()))
	default:
		n.handover = &handover{n.now + n.limits.Timeout, done}
	}
}

func (n *Node) endHandover(err error) {
	if h := n.handover; h != nil {
		n.handover, n.wait = nil, 0
		h.done(err)
	}
}

func (n *Node) advanceHandover() {
	if n.leading && n.handover == nil && n.now-n.intake.blockedAt > 2*n.limits.Timeout && n.replica.Paired() {
		n.intake.blockedAt = n.now - 1
		n.Switchover(func(err error) { n.log.Error("the disk has stalled, so the backup should lead", "obstacle", err) })
	}
	if n.handover == nil {
		return
	}
	drained := n.replica.Stable() == n.engine.Last().Seq && n.locals.settled()
	switch {
	case !n.leading:
		n.endHandover(errNotPrimary)
	case n.stop != nil && drained && !n.replica.Paired():
		n.endHandover(errNoBackup)
	case n.replica.MayHandOver() && drained:
		n.log.Info("handing over to the backup", "record", n.engine.Last().Seq)
		n.pulseFeed()
		n.feed.flush(n.now)
		n.closeFeed()
		n.replica.HandOver()
		n.endHandover(nil)
	case n.now > n.handover.deadline:
		n.endHandover(errors.New("the backup or the witness did not answer in time"))
	}
}

// stop is a node's orderly end.
type stop struct {
	last    uint64        // the node's last record when it was told to stop
	waitTo  time.Duration // for word that that is stable
	retired bool
}

// Stop begins an orderly end: a primary finishes what it has taken and hands
// over if it can, and the folder is marked as whole. Then Err is ErrStopped.
func (n *Node) Stop() {
	if n.stop != nil {
		return
	}
	n.stop = &stop{last: n.engine.Last().Seq, waitTo: n.now + n.limits.Timeout/3}
	if n.leading && n.handover == nil {
		n.handover = &handover{n.now + n.limits.Timeout, func(error) {}}
	}
}

func (n *Node) advanceStop() {
	switch s := n.stop; {
	case s == nil, n.handover != nil:
	case n.follower != nil && n.follower.seeding:
		n.fail(ErrStopped) // the folder has its old history, and whatever mark went with that
	case n.replica.InSync() && n.replica.Stable() < s.last && n.now < s.waitTo:
		// Without the primary's next pulse, readers of the folder would leave out records that have been acked.
	case !s.retired:
		s.retired = true
		n.closeFeed()
		n.closeFollower()
		n.replica.Retire()
	case n.disk.idle() && n.replica.Retired():
		n.fail(ErrStopped)
	default:
		n.wakeBy(n.now + replica.RetirementPoll)
	}
}
