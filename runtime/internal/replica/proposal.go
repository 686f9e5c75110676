package replica

import "github.com/tandem-platform/tandem/runtime/internal/register"

// proposal is a swap whose outcome is not known. Until it is, the node obeys
// both the old value and the new.
type proposal struct {
	old, next register.Value

	// barrier is the sequence that must be on disk before the swap is sent, so
	// that what next claims is true whenever it lands.
	barrier uint64
	sent    bool

	history History // of a claim to lead: the log's, if the claim succeeds
}

// propose starts a swap that makes this node primary, with a backup or none.
func (r *Replica) propose(next register.Value, barrier uint64) {
	r.proposal = &proposal{old: r.register, next: next, barrier: barrier}
	if r.config.HasPeer {
		r.folder.recordRun(Run{r.config.Self.Incarnation, next.Epoch}, r.register)
		r.Calls.unstored = true
	}
}

// successor returns the next value of the register, with this node as its primary.
func (r *Replica) successor(backup register.Member) register.Value {
	next := r.register
	next.Epoch++
	next.Primary = r.config.Self
	next.Backup = backup
	next.Sync = r.config.Sync && next.HasBackup()
	return next
}

func (r *Replica) barrierReached(p *proposal) bool {
	if p.next.HasBackup() {
		return r.Leading() && r.leader.backup.progress.Synced >= p.barrier
	}
	return r.log.Synced >= p.barrier
}
