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
	term     uint64 // the epoch in which the node began to serve
	lapsesAt time.Duration

	// These are set by the release.
	proof uint64 // a record made after the hold
	done  func(error)
}

// active reports whether the node must make no record.
func (h *cutHold) active() bool { return h != nil && h.done == nil }

// DescribePart says what a primary is a part of.
func (n *Node) DescribePart() (cut.Part, error) {
	if !n.serving {
		return cut.Part{}, errNotPrimary
	}
	if n.engine.Last().Seq == n.intake.ledFrom {
		return cut.Part{}, errJustPromoted
	}
	part := cut.Part{
		Model: n.engine.Model(), Cluster: n.replica.Register().Cluster, Standing: n.engine.Standing(), Last: n.engine.Last(),
		Broadcasts: n.engine.Broadcasts(), Retains: len(n.engine.Segments()) > 0,
	}
	for _, u := range n.upstreams {
		part.Feeds = append(part.Feeds, cut.Feed{Channel: u.Channel, Addresses: u.Addresses, Cluster: u.cluster})
	}
	return part, nil
}

// Hold stops a primary from making records until Release, or for cut.Lease.
func (n *Node) Hold(id string) (cut.Part, error) {
	if n.cutHold != nil {
		return cut.Part{}, errHeldByOther
	}
	part, err := n.DescribePart()
	if err != nil {
		return cut.Part{}, err
	}
	n.cutHold = &cutHold{id: id, term: n.locals.term, lapsesAt: n.now + cut.Lease}
	return part, nil
}

// Release ends a hold. It calls done with nil once the node is known to have led
// throughout, and the record of the cut is stable and in the journal's files.
func (n *Node) Release(id string, done func(error)) {
	h := n.cutHold
	if !h.active() || h.id != id {
		done(errHoldLapsed)
		return
	}
	n.engine.WantRecord()
	h.proof = n.engine.Last().Seq + 1
	h.done = done
}

// advanceCut ends a hold that has lapsed, been broken or been confirmed.
func (n *Node) advanceCut() {
	h := n.cutHold
	switch {
	case h == nil:
	case !n.serving || n.locals.term != h.term:
		n.endCut(errCutFailover)
	case h.active() && n.now >= h.lapsesAt:
		n.log.Warn("a backup did not release its hold in time, so handlers run again", "after", cut.Lease)
		n.endCut(errHoldLapsed)
	case !h.active() && min(n.replica.Stable(), n.disk.written) >= h.proof:
		n.endCut(nil)
	}
}

func (n *Node) endCut(outcome error) {
	done := n.cutHold.done
	n.cutHold = nil
	n.wait = 0
	if done != nil {
		done(outcome)
	}
}
