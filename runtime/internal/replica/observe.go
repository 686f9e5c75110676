package replica

import (
	"errors"
	"fmt"

	"github.com/tandem-platform/tandem/runtime/internal/register"
)

// Reasons to refuse a register.
var (
	errRegisterMissing = errors.New("the witness has no register for this pair, though this folder has seen one")
	errRegisterOlder   = errors.New("the witness's register is older than one that this folder has seen")
	errRegisterRemade  = errors.New("the witness's register was made without this folder")
	errRegisterForeign = errors.New("the witness's register belongs to another cluster")
)

func isRefusal(err error) bool {
	return isReplaceable(err) || errors.Is(err, errRegisterRemade) || errors.Is(err, errRegisterForeign)
}

// isReplaceable reports whether force may replace a register that was refused. Others may be in use.
func isReplaceable(refusal error) bool {
	return errors.Is(refusal, errRegisterMissing) || errors.Is(refusal, errRegisterOlder)
}

// Observed reports the register's value at the end of a Read or a Swap.
func (c *Calls) Observed(v register.Value) {
	r := c.replica
	refusal := r.checkRegister(v)
	switch {
	case refusal == nil:
	case r.isIdle() && r.isBlank(), r.isIdle() && r.peerLeadsAloneUnder(v):
		// The folder has nothing to lose, or its history will be compared with the leader's.
	case r.forced() && r.register.Epoch == 0 && isReplaceable(refusal):
		r.Follower.replaces = v
		c.answered()
		return
	case errors.Is(refusal, errRegisterForeign) && !c.known:
		r.err = fmt.Errorf("%w. This folder holds %s, and has not been changed. Check --witness and --pair. "+
			"A restored folder needs a new register: give it another --pair, or remove that register if its cluster is gone for good", refusal, describe(r.Holdings()))
		return
	default:
		c.Failed(refusal) // a pair that is running carries on, as if the witness were down
		return
	}
	c.answered()
	// The same value settles nothing: a swap that failed may yet land.
	if v != r.register || refusal != nil {
		r.record(v)
	}
}

// forced reports whether the operator's --force-lead applies.
func (r *Replica) forced() bool { return r.folder.ForcedBy(r.config.Force) && !r.isBlank() }

// isIdle reports whether the node has no role, and no claim to one that the register could grant.
func (r *Replica) isIdle() bool {
	return !r.Leading() && !r.Follower.following && (r.proposal == nil || isRefusal(r.Calls.trouble))
}

// checkRegister returns why a value cannot be that of this folder's register, if it cannot.
func (r *Replica) checkRegister(v register.Value) error {
	f := &r.folder
	madeHere := v.Primary.Folder == f.ID && v.Epoch > f.Epoch && f.recognize(v) == recorded
	switch {
	case !r.config.HasPeer, v.Epoch == 0 && f.Origin == "":
		return nil
	case v.Epoch == 0:
		return errRegisterMissing
	case f.Cluster != "" && v.Cluster != f.Cluster:
		return fmt.Errorf("%w: it is for cluster %s, and the folder for %s", errRegisterForeign, v.Cluster, f.Cluster)
	case f.Cluster != "" && v.Origin != f.Origin && !madeHere:
		return errRegisterRemade
	case v.Epoch < f.Epoch:
		return fmt.Errorf("%w (epoch %d, not %d), so it says nothing of later records, which may have been acked", errRegisterOlder, v.Epoch, f.Epoch)
	}
	return nil
}

// peerLeadsAloneUnder reports whether the peer has said that it leads this folder's cluster under a value
// that gives this folder no claim to lead. The peer's word is not enough for a value that names this
// folder: the peer may not yet have heard the answer to the swap that dropped it.
func (r *Replica) peerLeadsAloneUnder(v register.Value) bool {
	leads := r.peerAnswers() && r.peer.Leads && r.peer.Member == v.Primary
	return leads && sharesRegister(v, *r.peer) && r.peer.Epoch == v.Epoch && v.Cluster == r.folder.Cluster && r.folder.recognize(v) == unnamed
}

// record has the folder store a new value, before the node acts on it.
func (r *Replica) record(v register.Value) {
	r.err = r.checkForCopy(v)
	if r.err != nil {
		return
	}
	f := &r.folder
	self := r.config.Self
	if f.Cluster != v.Cluster {
		f.History = nil // the folder is blank
	}
	f.Cluster = v.Cluster
	f.Origin = v.Origin
	f.Epoch = v.Epoch
	f.Site = v.Site
	if v.Primary == self || v.Backup == self {
		f.recordRun(Run{self.Incarnation, v.Epoch}, v)
		f.Short = false
		f.Behind = false
		r.recordSynced()
	}
	if p := r.proposal; p != nil && p.next == v && p.history != nil {
		f.History = p.history
	}
	r.Calls.unstored = true
	r.Calls.observed = &v
}

// recordSynced notes how far the journal has got, so that an older one cannot be put in its place unseen.
func (r *Replica) recordSynced() {
	r.folder.Synced = r.log.Synced
	if r.folder.Site.Standby {
		r.folder.Synced = 0 // the other site's snapshot may yet set it back
	}
}

// obey acts on a new value.
func (r *Replica) obey(v register.Value) {
	r.Sites.granted = r.Sites.granted && Term(v.Epoch) == Term(r.register.Epoch)
	r.register = v
	r.proposal = nil
	switch {
	case v.Primary != r.config.Self:
		r.stopLeading()
	case r.Leading(), r.retirement != nil:
	case r.Follower.founding:
		// It leads once its peer has seen this register too.
	default:
		r.beginLeading()
	}
}
