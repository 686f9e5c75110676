package node

import (
	"errors"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/block"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/ship"
	"github.com/tandem-platform/tandem/transport/frame"
)

// siteFeed is a primary's link to the standby site. What it sends is read from the
// journal, a bundle at a time and only as the link drains, so nothing queues for it.
type siteFeed struct {
	*link
	epoch   uint64 // of the standby's register
	request ship.Request
	ready   bool // as its last ack says

	planned  bool
	plan     ship.Plan
	sent     uint64 // the last record
	ended    bool   // the snapshot has been sent
	readAt   time.Duration
	pulsedAt time.Duration

	// The lane's.
	source *ship.Source
	bundle []byte
}

// standbyProgress is how far the standby site has got, as far as a primary knows.
type standbyProgress struct {
	stable uint64
	madeAt time.Time // its last record
	lag    lag
}

func (n *Node) standbyLag() admin.Lag {
	s := &n.site.standby
	behind := s.lag.at(n.world.Clock.Elapsed())
	if s.stable < n.intake.ledFrom && !s.madeAt.IsZero() { // this node did not time those
		behind.Micros = max(behind.Micros, n.world.Clock.Wall().Sub(s.madeAt).Microseconds())
	}
	return behind
}

func (n *Node) feedSite() {
	s := &n.site
	if f := s.feed; f != nil {
		if err := n.readAcks(f); err != nil {
			n.loseStandby(err)
		} else {
			n.shipMore(f)
			// A node that may have been replaced falls silent, so that the standby looks elsewhere.
			if n.replica.Confident() && n.now-f.pulsedAt >= n.limits.siteBeat() && f.backlog() < 4*n.limits.SiteBundleBytes {
				f.pulsedAt, f.out = n.now, sitePulse{n.replica.Stable(), n.standbyLag(), n.snapshots.mine}.appendTo(f.out)
			}
			f.flush(n.now)
		}
	}
	if n.serving {
		s.standby.lag.track(max(n.replica.Stable(), n.intake.ledFrom), s.standby.stable, n.steppedAt)
	}
}

func (n *Node) readAcks(f *siteFeed) error {
	for {
		b, err := f.next(n.now)
		switch {
		case err != nil:
			return err
		case b == nil && n.now-f.heardAt > n.limits.SiteTimeout:
			return errors.New("it is silent")
		case b == nil:
			return nil
		case b.Kind() != kindSiteAck:
			return frame.Unexpected(b)
		}
		a, err := parseSiteAck(b)
		switch {
		case err != nil:
			return err
		case !f.planned || f.plan.Snapshot || a.stable == 0:
			continue
		case a.stable > f.sent:
			return fmt.Errorf("its ack of record %d is impossible", a.stable)
		}
		s := &n.site
		f.ready, s.standby.stable, s.standby.madeAt, s.hold.Seq = a.ready, a.stable, a.madeAt, a.stable
	}
}

// shipMore gives the lane its next job for the feed, if there is one.
func (n *Node) shipMore(f *siteFeed) {
	stable := min(n.replica.Stable(), n.disk.written)
	switch {
	case n.site.lane.busy, f.ended, f.backlog() >= n.limits.SiteBundleBytes:
	case f.planned && !f.plan.Snapshot && f.sent >= stable:
	case n.now < f.readAt && (n.site.order == nil || !f.planned):
		n.wakeBy(f.readAt)
	case f.planned:
		n.readBundle(f, stable)
	case n.disk.written >= min(f.request.Last.Seq, n.engine.Last().Seq):
		n.planFeed(f)
	}
}

func (n *Node) planFeed(f *siteFeed) {
	s := &n.site
	files, dir, bounds := n.world.Reader, JournalDir(n.config.Dir), ship.Bounds{Fork: n.replica.Fork(f.request.Last), Sound: s.sound}
	s.lane.start(func() (err error) {
		f.source, err = ship.Open(files, dir, f.request, bounds)
		return err
	}, func(err error) {
		if !n.feedGoesOn(f, err) {
			return
		}
		f.planned, f.plan, f.sent = true, f.source.Plan, f.source.Sent
		f.out = sitePlan(f.plan).appendTo(f.out)
		if s.standby.stable = f.request.Last.Seq; f.plan.Parted {
			s.standby.stable = f.plan.Shared.Seq
		}
		s.hold, s.choreAt, s.reportAt = f.plan.Base, 0, 0
		n.log.Info("the standby site is following", "from", f.conn.Remote(), "its_record", f.request.Last.Seq, "by_snapshot", f.plan.Snapshot, "resumed", f.plan.Resumed)
		if f.plan.Parted {
			n.log.Warn("the other site has records that this one never had, and will set them aside", "after", f.plan.Shared.Seq, "its_record", f.request.Last.Seq)
		}
	})
}

func (n *Node) readBundle(f *siteFeed, stable uint64) {
	var unpacked int
	s, limit, startedAt := &n.site, n.limits.SiteBundleBytes, n.now
	s.lane.start(func() (err error) {
		if f.bundle, unpacked, err = f.source.Next(block.Begin(reuse(f.bundle), kindSiteBundle), stable, limit); err == nil {
			block.Seal(f.bundle)
		}
		return err
	}, func(err error) {
		if !n.feedGoesOn(f, err) {
			return
		}
		f.out, f.sent, f.ended = append(f.out, f.bundle...), f.source.Sent, f.source.Ended
		s.sent, s.unpacked = s.sent+uint64(len(f.bundle)), s.unpacked+uint64(unpacked)
		if f.ended {
			f.out = block.Append(f.out, kindSiteEnd, nil)
		} else if unpacked < limit {
			f.readAt = startedAt + n.limits.siteGather()
		}
	})
}

// feedGoesOn deals with the end of one of the feed's jobs.
func (n *Node) feedGoesOn(f *siteFeed, err error) bool {
	_, damaged := errors.AsType[*journal.Damage](err)
	switch {
	case f != n.site.feed:
		return false
	case errors.Is(err, ship.ErrNeedsSnapshot):
		n.snapshots.wanted, f.readAt = n.snapshots.wanted || n.snapshots.current == nil, n.now+n.limits.siteBeat()
	case damaged:
		n.log.Error("the journal cannot be read for the standby site, which will be sent a new snapshot", "error", err)
		n.site.sound = n.engine.Last().Seq + 1
		n.closeSiteFeed()
	case err != nil:
		n.loseStandby(err)
	}
	return err == nil
}

func (n *Node) loseStandby(err error) {
	if !n.site.feed.ended {
		n.siteTrouble(fmt.Errorf("lost the standby site: %w", err))
	}
	n.closeSiteFeed()
}

func (n *Node) closeSiteFeed() {
	s := &n.site
	if f := s.feed; f != nil {
		f.close()
		s.feed, s.litter = nil, append(s.litter, func() {
			if f.source != nil {
				f.source.Close()
			}
		})
	}
}
