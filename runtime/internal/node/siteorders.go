package node

import (
	"errors"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

// siteOrder is an operator's order that a site change its role. While it
// lasts, the node neither makes records nor takes any.
type siteOrder struct {
	promotes bool
	term     uint64
	deadline time.Duration
	done     func(error)
}

// SwitchSite makes the primary site step down once the standby has all its records.
// It calls done when it has, or has found that it cannot. The standby then takes over.
func (n *Node) SwitchSite(done func(error)) {
	switch f := n.site.feed; {
	case !n.serving:
		done(errNotPrimary)
	case f == nil || n.now-f.heardAt > n.limits.siteQuiet():
		done(errors.New("no standby site is following"))
	case !f.ready:
		done(errors.New("the standby site is not ready: it is starting, is being sent a snapshot, or cannot reach its witness"))
	case n.standbyLag().Micros > n.limits.sitePatience().Microseconds():
		done(fmt.Errorf("the standby site is over %v behind, and clients would wait while it caught up", n.limits.sitePatience()))
	default:
		n.beginSiteOrder(false, done)
	}
}

// PromoteSite makes a standby site the primary, with the records that it has.
func (n *Node) PromoteSite(done func(admin.Promotion, error)) {
	s := &n.site
	got := admin.Promotion{Record: n.engine.Last().Seq, RecordTime: n.engine.LastTime(), TheirRecord: s.pulse.stable}
	if got.TheirRecord > 0 {
		got.SilenceSeconds = int64((n.now - s.pulsedAt) / time.Second)
	}
	switch {
	case !n.replica.Relaying() || !n.hasSites():
		done(got, errors.New("this node does not lead a standby site"))
	case got.Record == 0:
		done(got, errors.New("this site has no data yet"))
	case s.source != nil && n.now-s.source.heardAt <= n.limits.siteQuiet():
		done(got, errors.New(`the primary site is running and can be heard; "tandem site switch" changes places and loses nothing`))
	case s.seed != nil && s.seed.complete:
		done(got, errors.New("this site is installing a later snapshot; try again in a moment"))
	default:
		n.beginSiteOrder(true, func(err error) {
			if err == nil {
				n.log.Warn("promoted by force: whatever the other site acked after this record is lost", "record", got.Record, "made", got.RecordTime, "their_record", got.TheirRecord)
			}
			done(got, err)
		})
	}
}

func (n *Node) beginSiteOrder(promotes bool, done func(error)) {
	switch {
	case n.site.order != nil, n.handover != nil:
		done(errors.New("a change of role is already under way"))
	case n.replica.WitnessTrouble() != nil:
		done(fmt.Errorf("the witness does not answer: %w", n.replica.WitnessTrouble()))
	default:
		n.site.order = &siteOrder{promotes, replica.Term(n.replica.Epoch()), n.now + n.limits.SiteTimeout, done}
	}
}

func (n *Node) advanceSiteOrder() {
	o, f, last := n.site.order, n.site.feed, n.engine.Last().Seq
	switch {
	case o == nil:
	case replica.Term(n.replica.Epoch()) == o.term+1 && n.replica.Register().Site.Standby != o.promotes && n.leading:
		n.endSiteOrder(nil)
	case !n.leading, replica.Term(n.replica.Epoch()) != o.term:
		n.endSiteOrder(errors.New(`this node's role changed meanwhile; see "tandem site status"`))
	case n.now > o.deadline && n.replica.Turning():
		n.endSiteOrder(errors.New("the witness has not answered; the change will be made if it does"))
	case n.now > o.deadline:
		n.endSiteOrder(errors.New("the witness or the other site did not answer in time, and nothing has changed"))
	case o.promotes, f != nil && f.ready && n.site.standby.stable == last:
		n.replica.Turn()
	}
}

func (n *Node) endSiteOrder(err error) {
	if o := n.site.order; o != nil {
		n.site.order, n.wait = nil, 0
		o.done(err)
	}
}
