package node

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/journal/block"
	"github.com/tandem-platform/tandem/runtime/internal/ship"
	"github.com/tandem-platform/tandem/transport/frame"
)

// siteCall is a node's attempts on one address of the other site. A call trades
// standings, which is how a site learns that it has been replaced or may take
// over. A standby's also asks for a feed.
type siteCall struct {
	link   *link // nil between attempts
	dialAt time.Duration
	tried  bool  // an attempt has ended
	err    error // why the last one failed
}

// wantsCalls is true of a leader with no link, and of a node that cannot start until it has heard.
func (n *Node) wantsCalls(c *siteCall) bool {
	s := &n.site
	if seed := s.seed; seed != nil && (seed.complete || s.lane.busy) {
		return false // what it has is changing
	}
	return s.feed == nil && s.source == nil && n.stop == nil && (n.leading || !c.tried || n.replica.Folder().Cluster == "")
}

func (n *Node) callSite() {
	s := &n.site
	for i := range s.calls {
		c, address := &s.calls[i], n.config.OtherSite[i]
		if c.link == nil && n.now >= c.dialAt && n.wantsCalls(c) {
			c.link = newLink(n.world.Network.Dial(address), n.now)
			c.link.frames.Limit, c.link.out = ship.MaxBundleBytes, n.siteHello().appendTo(nil)
		}
		if c.link != nil {
			n.advanceCall(c, address)
		}
	}
	if n.now >= n.limits.sitePatience() || !slices.ContainsFunc(s.calls, func(c siteCall) bool { return !c.tried }) {
		n.replica.Consulted()
	}
}

func (n *Node) siteHello() siteHello {
	h := siteHello{Standing: n.replica.Standing(), model: n.engine.Model(), wantsFeed: n.mayRelay(), distrusted: n.site.distrusted}
	if seed := n.site.seed; seed != nil && seed.stage != nil {
		h.partial = seed.stage.Partial
	}
	return h
}

func (n *Node) advanceCall(c *siteCall, address string) {
	l := c.link
	l.flush(n.now)
	b, err := l.next(n.now)
	switch {
	case b != nil:
		c.link = nil
		err = n.takeSiteAnswer(l, b)
	case err == nil && n.now-l.heardAt > n.limits.SiteTimeout:
		err = errors.New("no answer")
	case err == nil:
		return
	}
	if source := n.site.source; source == nil || source.link != l {
		l.close()
	}
	c.link, c.tried, c.err, c.dialAt = nil, true, err, n.now+n.limits.siteRedial()
	if n.serving {
		c.dialAt = n.now + n.limits.siteQuiet()
	}
	// One node of the other site may be down with nothing amiss.
	if lost := new(ConnError); err != nil && (b != nil && !errors.As(err, &lost) || !slices.ContainsFunc(n.site.calls, func(c siteCall) bool { return c.err == nil })) {
		n.siteTrouble(fmt.Errorf("%s: %w", address, err))
	}
}

func (n *Node) takeSiteAnswer(l *link, b block.Block) error {
	if b.Kind() != kindSiteAnswer {
		return frame.Unexpected(b)
	}
	a, err := parseSiteAnswer(b)
	if err == nil {
		err = n.replica.Meet(a.Standing)
	}
	if err != nil {
		return err
	}
	if n.wait = 0; a.Leads {
		n.replica.Consulted()
	}
	if !a.feeds || !n.mayRelay() || !n.replica.MayRelay(a.Standing) {
		return nil
	} else if err := n.engine.CanRead(a.schema); err != nil {
		return fmt.Errorf("%w; upgrade the standby site first", err)
	}
	n.hangUpCalls(0) // they name a last record that is about to change
	n.site.source = &siteSource{link: l, epoch: a.Epoch, sameSchema: a.schema == n.engine.Schema()}
	return nil
}

func (n *Node) hangUpCalls(dialAt time.Duration) {
	for i := range n.site.calls {
		c := &n.site.calls[i]
		if c.link != nil {
			c.link.close()
		}
		c.link, c.dialAt = nil, dialAt
	}
}

// takeSiteHello answers a call. Both sites' nodes have certificates of one pair's name.
func (n *Node) takeSiteHello(s *session, b block.Block) error {
	if refusal := n.authorizeJoin(s); refusal != nil {
		n.turnAway(s, refusal)
		return nil
	}
	h, err := parseSiteHello(b)
	switch {
	case err != nil:
		return err
	case len(n.config.OtherSite) == 0:
		s.refuse(false, "that node knows of no other site; start it with --other-site")
	case h.model != n.engine.Model():
		s.refuse(false, fmt.Sprintf("that node runs model %s", n.engine.Model()))
	default:
		n.answerSite(s, h)
	}
	return nil
}

func (n *Node) answerSite(s *session, h siteHello) {
	amiss := n.replica.Meet(h.Standing)
	if amiss != nil {
		n.siteTrouble(amiss)
	}
	// The other site's leader calls only when it has no link, so this one is to its predecessor.
	if source := n.site.source; source != nil && amiss == nil && h.Leads && h.Epoch > source.epoch {
		n.closeSource()
	}
	answer, rival := siteAnswer{Standing: n.replica.Standing()}, n.site.feed
	if answer.feeds = amiss == nil && h.wantsFeed && n.serving && n.replica.MayFeed(h.Standing) && (rival == nil || h.Epoch >= rival.epoch); !answer.feeds {
		s.out = answer.appendTo(s.out)
		s.close()
		return
	}
	n.closeSiteFeed()
	answer.schema = n.engine.Schema()
	s.out, s.phase = answer.appendTo(s.out), closed
	n.site.feed = &siteFeed{link: s.link, epoch: h.Epoch, request: ship.Request{Last: h.Last, Distrusted: h.distrusted, Partial: h.partial}}
}
