package node

import (
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/session"
	"github.com/tandem-platform/tandem/runtime/internal/site"
	"github.com/tandem-platform/tandem/runtime/internal/storage"
)

// These are the host's requests. Like Step, they must be called on the node's goroutine.

// Submit queues a job from the node's own process, for the next batch.
func (n *Node) Submit(job session.Job) {
	if n.primary == nil {
		job.Done(session.ErrNotLeading)
		return
	}
	n.primary.service.Submit(job)
}

// Retained returns the node's retained segments, which any goroutine may read.
func (n *Node) Retained() *retained.Store { return n.storage.Retained.Store() }

// RepairSegment has a retained segment checked, and repaired from the peer if it is damaged.
func (n *Node) RepairSegment(id retained.ID) *storage.Attempt { return n.storage.Repairs.Suspect(id) }

// DamagedSegments returns the retained segments that are known to be unsound.
func (n *Node) DamagedSegments() []retained.ID { return n.storage.Repairs.Damaged() }

// RequestScrub makes the node start to read back all that it has stored.
func (n *Node) RequestScrub() { n.storage.Scrub.Restart() }

// RequestSnapshot makes a primary, and so its backup, take a snapshot soon.
func (n *Node) RequestSnapshot() error {
	if n.primary == nil {
		return errNotPrimary
	}
	n.storage.Snapshots.Want(true)
	return nil
}

// Switchover hands the leader's role to the backup. It calls done when this
// node has stopped leading, or has found that it cannot.
func (n *Node) Switchover(done func(error)) {
	if n.leader == nil {
		done(errNotPrimary)
		return
	}
	n.leader.switchOver(done)
}

// SwitchSite makes the primary site step down, so that the standby takes over with nothing lost.
func (n *Node) SwitchSite(done func(error)) {
	switch {
	case n.primary == nil:
		done(errNotPrimary)
	case n.leader.handover != nil:
		done(site.ErrChanging)
	default:
		n.site.Switch(done)
	}
}

// PromoteSite makes a standby site the primary, with the records that it has.
func (n *Node) PromoteSite(done func(admin.Promotion, error)) {
	if n.leader != nil && n.leader.handover != nil {
		done(admin.Promotion{}, site.ErrChanging)
		return
	}
	n.site.Promote(done)
}
