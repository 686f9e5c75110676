package site

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/link"
	"github.com/tandem-platform/tandem/runtime/internal/ship"
)

// dialer calls the other site's nodes. A call trades the sites' states. A standby's call also asks for records.
type dialer struct {
	site  *Site
	calls []call // by address
}

// call is the attempts on one address.
type call struct {
	link   *link.Link // nil between attempts
	dialAt time.Duration
	tried  bool  // an attempt has ended
	err    error // why the last attempt failed
}

func (d *dialer) advance() {
	s := d.site
	for i, address := range s.config.Addresses {
		c := &d.calls[i]
		if c.link == nil && s.env.Now() >= c.dialAt && d.wants(c) {
			c.link = link.New(s.env, s.config.Network.Dial(address))
			c.link.SetLimit(ship.MaxBundleBytes)
			c.link.Out = d.hello().appendTo(nil)
		}
		if c.link != nil {
			d.advanceCall(c, address)
		}
	}
	if !slices.ContainsFunc(d.calls, func(c call) bool { return !c.tried || c.err != nil }) {
		s.replica.Sites.MetAll()
	}
	allTried := !slices.ContainsFunc(d.calls, func(c call) bool { return !c.tried })
	if allTried || s.env.Now() >= s.timeouts().siteWait() {
		s.replica.Sites.Consulted()
	}
}

// wants is true for a leader with no link, and for a node that cannot start until it has heard.
func (d *dialer) wants(c *call) bool {
	s := d.site
	if t := s.relay.transfer; t != nil && (t.complete || s.worker.Busy()) {
		return false // what it has is changing
	}
	linked := s.shipper.link != nil || s.relay.link != nil
	return !linked && !s.env.Stopping && (s.leading || !c.tried || s.replica.Folder().Cluster == "")
}

func (d *dialer) hello() hello {
	s := d.site
	h := hello{SiteState: s.replica.Sites.State(), model: s.log.ModelName(), wantsRecords: s.mayRelay(), distrusted: s.relay.distrusted}
	if t := s.relay.transfer; t != nil && t.stage != nil {
		h.partial = t.stage.Partial
	}
	return h
}

func (d *dialer) advanceCall(c *call, address string) {
	s := d.site
	l := c.link
	l.Flush()
	b, err := l.Next()
	switch {
	case b != nil:
		c.link = nil
		err = d.takeAnswer(l, b)
	case err == nil && l.Silence() > s.timeouts().silence():
		err = errors.New("no answer")
	case err == nil:
		return
	}
	if s.relay.link == nil || s.relay.link.Link != l {
		l.Close()
	}
	*c = call{tried: true, err: err, dialAt: s.env.RetryAt(s.timeouts().redial())}
	if s.serving {
		c.dialAt = s.env.Now() + s.timeouts().doubt()
	}
	// One node of the other site may be down with nothing amiss.
	_, lost := errors.AsType[*link.ConnError](err)
	allFail := !slices.ContainsFunc(d.calls, func(c call) bool { return c.err == nil })
	if err != nil && (b != nil && !lost || allFail) {
		s.report(fmt.Errorf("%s: %w", address, err))
	}
}

func (d *dialer) takeAnswer(l *link.Link, b block.Block) error {
	s := d.site
	if b.Kind() != kindAnswer {
		return frame.Unexpected(b)
	}
	a, err := parseAnswer(b)
	if err != nil {
		return err
	}
	if err := s.replica.Sites.Meet(a.SiteState); err != nil {
		return err
	}
	s.env.WakeNow()
	if a.Leads {
		s.replica.Sites.Consulted()
	}
	if !a.ships || !s.mayRelay() || !s.replica.Sites.MayRelay(a.SiteState) {
		return nil
	}
	if err := s.log.CanRead(a.schema); err != nil {
		return fmt.Errorf("%w; upgrade the standby site first", err)
	}
	d.hangUp(0) // the other calls name a last record that is about to change
	s.relay.link = &primaryLink{Link: l, epoch: a.Epoch, sameSchema: a.schema == s.log.Schema()}
	return nil
}

// hangUp ends every call, and makes no more before a time.
func (d *dialer) hangUp(dialAt time.Duration) {
	for i := range d.calls {
		c := &d.calls[i]
		if c.link != nil {
			c.link.Close()
			c.link = nil
		}
		c.dialAt = dialAt
	}
}

// Greet takes the first frame of a call from the other site. s may be nil, and then refuses the call.
func (s *Site) Greet(first block.Block) (link.Answer, error) {
	h, err := parseHello(first)
	return func(l *link.Link) bool {
		switch {
		case s == nil || len(s.config.Addresses) == 0:
			l.Refuse(false, "that node knows of no other site; start it with --other-site")
		case h.model != s.log.ModelName():
			l.Refuse(false, "that node runs model "+s.log.ModelName())
		default:
			s.answer(l, h)
		}
		return true
	}, err
}

func (s *Site) answer(l *link.Link, h hello) {
	sites := &s.replica.Sites
	amiss := sites.Meet(h.SiteState)
	if amiss != nil {
		s.report(amiss)
	}
	// The other site's leader calls only when it has no link, so this one is to its predecessor.
	if from := s.relay.link; from != nil && amiss == nil && h.Leads && h.Epoch > from.epoch {
		s.relay.hangUp()
	}
	isLatest := s.shipper.link == nil || h.Epoch >= s.shipper.link.epoch
	a := answer{SiteState: sites.State()}
	a.ships = amiss == nil && h.wantsRecords && s.serving && sites.MayShip(h.SiteState) && isLatest
	if !a.ships {
		l.Out = a.appendTo(l.Out)
		l.Close()
		return
	}
	s.shipper.hangUp()
	a.schema = s.log.Schema()
	l.Out = a.appendTo(l.Out)
	s.shipper.link = &standbyLink{Link: l, epoch: h.Epoch, request: ship.Request{Last: h.Last, Distrusted: h.distrusted, Partial: h.partial}}
}
