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
	Read     CallKind = iota // the register; report Observed or Failed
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

// Calls hands out the replica's blocking work, one call at a time.
type Calls struct {
	replica *Replica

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
func (c *Calls) settled() bool { return c.tail == nil && !c.unstored && !c.onDisk }

// Next returns the kind of call to start now, if there is one. Start must follow.
func (c *Calls) Next() (CallKind, bool) {
	r := c.replica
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
	return Read, !c.known || c.readWanted || since >= c.readInterval()
}

func (c *Calls) readInterval() time.Duration {
	r := c.replica
	switch {
	case r.Leading(), r.Follower.following:
		return 2 * r.config.Timeout
	case r.retirement != nil:
		return RetirementPoll
	}
	return r.config.Timeout / 5
}

// Start returns the call of the kind that Next has just given.
func (c *Calls) Start(kind CallKind) Call {
	c.busy = true
	call := Call{Kind: kind}
	switch kind {
	case SetAside:
		call.Tail = *c.tail
		c.tail = nil
		c.onDisk = true
	case Store:
		call.Folder = c.replica.folder
		c.unstored = false
		c.onDisk = true
	case Swap:
		p := c.replica.proposal
		call.Old = p.old
		call.Next = p.next
		p.sent = true
	}
	return call
}

// Done reports that a Store or a SetAside has succeeded. After one that fails, the node must start again.
func (c *Calls) Done() {
	c.busy = false
	c.onDisk = false
	if v := c.observed; v != nil && c.settled() {
		c.observed = nil
		c.replica.obey(*v)
	}
}

// Failed reports that a Read or a Swap has ended with no answer.
func (c *Calls) Failed(err error) {
	c.busy = false
	c.justAnswered = true
	c.trouble = err
}

func (c *Calls) answered() {
	c.busy = false
	c.known = true
	c.justAnswered = true
	c.trouble = nil
	c.readWanted = false
}

// witnessAnswers reports whether a call has just succeeded, and otherwise asks
// for one. Nobody starts a change of role without it: a change that cannot be
// finished would stop a pair that could have carried on.
func (c *Calls) witnessAnswers() bool {
	r := c.replica
	fresh := c.known && c.trouble == nil && c.observed == nil && r.now-c.answeredAt <= r.config.Timeout/10
	if !fresh && c.observed == nil {
		c.readWanted = true
	}
	return fresh
}

// WitnessTrouble returns why the last call to the witness failed, or why its answer was refused.
func (c *Calls) WitnessTrouble() error {
	hasRole := c.replica.Leading() || c.replica.Follower.following
	if hasRole && isRefusal(c.trouble) {
		return fmt.Errorf("%w. Put back the witness's latest data. If that is lost, restart both nodes, backup first, and their logs will say which to force", c.trouble)
	}
	return c.trouble
}
