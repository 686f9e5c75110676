package replica

import (
	"errors"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/register"
)

// proposal is a swap whose outcome is not known. Until it is, the node obeys
// both the old value and the new.
type proposal struct {
	old, next register.Value

	// barrier is the sequence that must be on disk before the swap is sent, so
	// that what next claims is true whenever it lands.
	barrier uint64
	sent    bool
}

// witness is the state of the calls to the register.
type witness struct {
	calling    bool
	known      bool          // a call has succeeded
	answeredAt time.Duration // when the last call ended
	trouble    error         // why it failed, if it did
	justEnded  bool          // between steps, so answeredAt is yet to be set
	wanted     bool          // a read should not wait for its turn
}

// Call is a read of the register, or a swap.
type Call struct {
	Swap      bool
	Old, Next register.Value
}

// NextCall returns the call to start now, if any.
func (r *Replica) NextCall() (Call, bool) {
	w := &r.witness
	since := r.now - w.answeredAt
	if w.calling || r.err != nil || w.trouble != nil && since < r.config.Timeout/10 {
		return Call{}, false
	}
	if p := r.proposal; p != nil && (p.sent || r.barrierReached(p)) {
		p.sent, w.calling = true, true
		return Call{Swap: true, Old: p.old, Next: p.next}, true
	}
	interval := r.config.Timeout / 5
	if r.leading || r.following {
		interval = 2 * r.config.Timeout
	}
	w.calling = !w.known || w.wanted || since >= interval
	return Call{}, w.calling
}

func (r *Replica) barrierReached(p *proposal) bool {
	if p.next.HasBackup() {
		return r.backup.progress.Synced >= p.barrier
	}
	return r.log.Synced >= p.barrier
}

// witnessAnswers reports whether a call has just succeeded, and otherwise asks
// for one. Nobody starts a change of role without it: a change that cannot be
// finished would stop a pair that could have carried on.
func (r *Replica) witnessAnswers() bool {
	w := &r.witness
	fresh := w.known && w.trouble == nil && r.now-w.answeredAt <= r.config.Timeout/10
	w.wanted = w.wanted || !fresh
	return fresh
}

// WitnessTrouble returns why the last call failed, if it did.
func (r *Replica) WitnessTrouble() error { return r.witness.trouble }

// CallFailed reports that the call in progress has ended with no answer.
func (r *Replica) CallFailed(err error) {
	r.witness.calling, r.witness.justEnded, r.witness.trouble = false, true, err
}

// Observed reports the register's value at the end of the call in progress.
func (r *Replica) Observed(v register.Value) {
	folder, err := r.folder.Adopt(v, r.config.Self)
	switch {
	case err == nil:
	case r.forcesNewRegister(err):
		r.replaces = v
	case r.register.Epoch > 0:
		r.CallFailed(err) // a pair that is running carries on, as if the witness were down
		return
	case errors.Is(err, errRegisterForeign):
		r.err = err
		return
	default:
		r.err = fmt.Errorf("%w; check --witness, or if the witness has lost its data, see --force-lead=%d", err, r.folder.Epoch)
		return
	}
	r.witness = witness{known: true, justEnded: true}
	// An equal epoch settles nothing: a swap that failed may yet land.
	if err == nil && v.Epoch > r.register.Epoch {
		r.sites.granted = r.sites.granted && Term(v.Epoch) == Term(r.register.Epoch)
		r.folder, r.register, r.proposal, r.offer = folder, v, nil, nil
		if v.Primary != r.config.Self {
			r.stopLeading()
		} else if !r.leading && !r.retired {
			r.played, r.leading, r.stable, r.backup, r.follower = true, true, 0, backup{}, follower{}
		}
	}
}

// propose starts a swap that makes this node primary, with a backup or none.
func (r *Replica) propose(backup register.Member, barrier uint64) {
	next := register.Value{Cluster: r.register.Cluster, Origin: r.register.Origin, Epoch: r.register.Epoch + 1, Primary: r.config.Self, Backup: backup, Site: r.register.Site}
	next.Sync = r.config.Sync && next.HasBackup()
	r.proposal = &proposal{old: r.register, next: next, barrier: barrier}
}
