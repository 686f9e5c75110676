package replica

import (
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/register"
)

// CallKind says what a Call asks for.
type CallKind int

// The kinds of call.
const (
	Read     CallKind = iota // the register; report Observed or CallFailed
	Swap                     // the register from Old to Next; report the same
	Store                    // Folder, durably; report Done
	SetAside                 // Tail, durably; report Done
)

// Call is blocking work that the replica needs done.
type Call struct {
	Kind      CallKind
	Old, Next register.Value
	Folder    Folder
	Tail      Tail
}

// calls is the state of the replica's calls, of which one runs at a time.
type calls struct {
	busy   bool
	onDisk bool // the call under way is a Store or a SetAside

	// Work on the disk goes first, in this order. So no swap is sent until the
	// folder has recorded it, and no tail is given up until it has been set aside.
	tail     *Tail
	unstored bool            // the folder has changed
	observed *register.Value // to be acted on once the folder has recorded it

	known        bool          // the register has been read
	answeredAt   time.Duration // when the last call to the witness ended
	justAnswered bool          // it ended between steps, so answeredAt is yet to be set
	trouble      error         // why it failed, or why its value was refused
	readWanted   bool          // a read should not wait for its turn
}

// settled reports whether the disk has all that the replica has asked of it.
func (c *calls) settled() bool { return c.tail == nil && !c.unstored && !c.onDisk }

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
		r.calls.unstored = true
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

// NextCall returns the kind of call to start now, if any. StartCall must follow.
func (r *Replica) NextCall() (CallKind, bool) {
	c := &r.calls
	since := r.now - c.answeredAt
	switch p := r.proposal; {
	case c.busy, r.err != nil:
		return 0, false
	case c.tail != nil:
		return SetAside, true
	case c.unstored:
		return Store, true
	case r.retirement != nil && r.retirement.over, c.trouble != nil && since < r.config.Timeout/10:
		return 0, false
	case p != nil && (p.sent || r.barrierReached(p)):
		return Swap, true
	}
	return Read, !c.known || c.readWanted || since >= r.readInterval()
}

func (r *Replica) readInterval() time.Duration {
	switch {
	case r.leading, r.following:
		return 2 * r.config.Timeout
	case r.retirement != nil:
		return RetirementPoll
	}
	return r.config.Timeout / 5
}

// StartCall returns the call of the kind that NextCall has just given.
func (r *Replica) StartCall(kind CallKind) Call {
	c := &r.calls
	c.busy = true
	call := Call{Kind: kind}
	switch kind {
	case SetAside:
		call.Tail = *c.tail
		c.tail = nil
		c.onDisk = true
	case Store:
		call.Folder = r.folder
		c.unstored = false
		c.onDisk = true
	case Swap:
		call.Old = r.proposal.old
		call.Next = r.proposal.next
		r.proposal.sent = true
	}
	return call
}

func (r *Replica) barrierReached(p *proposal) bool {
	if p.next.HasBackup() {
		return r.backup.progress.Synced >= p.barrier
	}
	return r.log.Synced >= p.barrier
}

// Done reports that a Store or a SetAside has succeeded. After one that fails, the node must start again.
func (r *Replica) Done() {
	c := &r.calls
	c.busy = false
	c.onDisk = false
	if v := c.observed; v != nil && c.settled() {
		c.observed = nil
		r.obey(*v)
	}
}

// CallFailed reports that a Read or a Swap has ended with no answer.
func (r *Replica) CallFailed(err error) {
	r.calls.busy = false
	r.calls.justAnswered = true
	r.calls.trouble = err
}

// witnessAnswers reports whether a call has just succeeded, and otherwise asks
// for one. Nobody starts a change of role without it: a change that cannot be
// finished would stop a pair that could have carried on.
func (r *Replica) witnessAnswers() bool {
	c := &r.calls
	fresh := c.known && c.trouble == nil && c.observed == nil && r.now-c.answeredAt <= r.config.Timeout/10
	c.readWanted = c.readWanted || !fresh && c.observed == nil
	return fresh
}

// WitnessTrouble returns why the last call to the witness failed, or why its answer was refused.
func (r *Replica) WitnessTrouble() error {
	if trouble := r.calls.trouble; (r.leading || r.following) && isRefusal(trouble) {
		return fmt.Errorf("%w. Put back the witness's latest data. If that is lost, restart both nodes, backup first, and their logs will say which to force", trouble)
	}
	return r.calls.trouble
}
