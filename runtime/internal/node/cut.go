package node

import (
	"errors"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/cut"
)

var (
	errJustPromoted = errors.New("this node has only just become the primary")
	errHeldByOther  = errors.New("another backup is taking its cut")
	errCutFailover  = errors.New("the cut was broken by a failover: this node has stopped leading")
	errHoldLapsed   = fmt.Errorf("the hold ended before its release: the node has restarted or failed over, or the backup took over %v", cut.Lease)
)

// cutHold is a primary's part in a backup of a whole system: see package cut.
type cutHold struct {
	id       string
	lapsesAt time.Duration

	// These are set by the release.
	proof uint64 // a record made after the hold
	done  func(error)
}

// active reports whether the node must make no record.
func (h *cutHold) active() bool { return h != nil && h.done == nil }

// DescribePart says what a primary is a part of.
func (n *Node) DescribePart() (cut.Part, error) {
	if n.primary == nil {
		return cut.Part{}, errNotPrimary
	}
	e := n.engine
	if e.Last().Seq == n.leader.ledFrom {
		return cut.Part{}, errJustPromoted
	}
	return cut.Part{
		Model: e.Model().Name, Cluster: n.replica.Register().Cluster, Standing: e.Shard.Standing(), Last: e.Last(),
		Broadcasts: e.Shard.Broadcasts(), Retains: len(e.Segments.Live()) > 0, Feeds: n.primary.service.Feeds(),
	}, nil
}

// Hold stops a primary from making records until Release, or for cut.Lease.
func (n *Node) Hold(id string) (cut.Part, error) {
	part, err := n.DescribePart()
	if err != nil {
		return cut.Part{}, err
	}
	if n.primary.cut != nil {
		return cut.Part{}, errHeldByOther
	}
	n.primary.cut = &cutHold{id: id, lapsesAt: n.env.Now() + cut.Lease}
	return part, nil
}

// Release ends a hold. It calls done with nil once the node is known to have led
// throughout, and the record of the cut is stable and in the journal's files.
func (n *Node) Release(id string, done func(error)) {
	if n.primary == nil || !n.primary.cut.active() || n.primary.cut.id != id {
		done(errHoldLapsed)
		return
	}
	n.engine.Draft.Want()
	n.primary.cut.proof = n.engine.Last().Seq + 1
	n.primary.cut.done = done
}

// advanceCut ends a hold that has lapsed or been confirmed.
func (p *primary) advanceCut() {
	n := p.node
	switch h := p.cut; {
	case h == nil:
	case h.active() && n.env.Now() >= h.lapsesAt:
		n.env.Log.Warn("a backup did not release its hold in time, so handlers run again", "after", cut.Lease)
		p.endCut(errHoldLapsed)
	case !h.active() && min(n.replica.Stable(), n.storage.Journal.Written()) >= h.proof:
		p.endCut(nil)
	}
}

func (p *primary) endCut(outcome error) {
	h := p.cut
	p.cut = nil
	p.node.env.WakeNow()
	if h != nil && h.done != nil {
		h.done(outcome)
	}
}
