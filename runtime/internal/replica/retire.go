package replica

import (
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/register"
)

const (
	// A peer that is running swaps within a few fsyncs of a hang-up. One that is stopping too never will.
	peerSwapWait = 500 * time.Millisecond

	// RetirementPoll is how often a node that is stopping reads the register.
	RetirementPoll = 5 * time.Millisecond
)

// retirement is a clean stop. The node stays until the register has moved past
// the epoch in which it ran, and records that. Then the folder and the register
// each show an older copy of the other to be one.
type retirement struct {
	deadline time.Duration
	over     bool
}

// Retire ends the node's part: it will neither lead nor follow again.
func (r *Replica) Retire() {
	leadsAlone := r.Leading() && !r.Paired() && r.config.HasPeer
	r.stopLeading()
	r.Follower.following = false
	r.Follower.wait = Wait{}
	r.retirement = &retirement{deadline: r.now + peerSwapWait}
	if r.proposal != nil && !r.proposal.sent {
		r.proposal = nil
	}
	if leadsAlone && r.proposal == nil { // no peer will swap
		r.propose(r.successor(register.Member{}), r.log.Held)
		r.retirement.deadline = r.now + r.config.Timeout
	}
}

func (r *Replica) advanceRetirement() {
	v := r.register
	self := r.config.Self
	awaitsPeer := r.played && v.HasBackup() && (v.Primary == self || v.Backup == self)
	switch {
	case r.retirement.over, r.log.Synced < r.log.Held, r.Calls.observed != nil:
		return
	case (awaitsPeer || r.proposal != nil) && r.Calls.trouble == nil && r.now < r.retirement.deadline:
		return
	}
	r.retirement.over = true
	if r.played { // otherwise the mark of an earlier incarnation still holds
		r.folder.Intact = self.Incarnation
		r.recordSynced()
		r.Calls.unstored = true
	}
}

// Retired reports whether the node has retired, and its folder says so.
func (r *Replica) Retired() bool {
	return r.retirement != nil && r.retirement.over && !r.Calls.busy && r.Calls.settled()
}
