package node

import (
	"errors"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
	"github.com/tandem-platform/tandem/transport/frame"
)

const siteHoldName = "standby-site"

// site is a node's part in replication between two sites. docs/sites.md has the design.
type site struct {
	lane   *lane    // reads and compresses, or stages a snapshot
	litter []func() // closes what the lane's earlier jobs opened

	calls []siteCall // by address
	term  uint64     // as last acted on
	order *siteOrder

	// While serving.
	feed            *siteFeed
	standby         standbyProgress
	sound           uint64 // the journal is damaged somewhere before this record
	sent, unpacked  uint64 // bytes
	hold, heldAfter journal.Position

	// While relaying.
	source     *siteSource
	seed       *siteSeed
	distrusted bool      // its hash has differed from the primary site's
	pulse      sitePulse // the last heard
	pulsedAt   time.Duration

	choreAt  time.Duration
	trouble  string
	reportAt time.Duration
}

// The times between sites are parts of Limits.SiteTimeout.
func (l Limits) siteGather() time.Duration   { return l.SiteTimeout / 100 } // of records, so that they compress
func (l Limits) siteBeat() time.Duration     { return l.SiteTimeout / 50 }
func (l Limits) siteRedial() time.Duration   { return l.SiteTimeout / 20 }
func (l Limits) siteQuiet() time.Duration    { return l.SiteTimeout / 5 }     // after which a link is in doubt
func (l Limits) sitePatience() time.Duration { return l.SiteTimeout * 2 / 5 } // for the other site, on starting

// hasSites is true of a standby even without its flag, so that it can still be promoted.
func (n *Node) hasSites() bool { return n.site.lane != nil }

func (n *Node) openSite(folder replica.Folder) {
	if len(n.config.OtherSite) > 0 || folder.Site.Standby {
		n.site = site{lane: newLane(n.world.NewWorker("site")), calls: make([]siteCall, len(n.config.OtherSite)), term: replica.Term(folder.Epoch)}
	}
}

func (n *Node) advanceSite() {
	n.advanceSiteOrder()
	n.tidySite()
	if s := &n.site; !s.lane.busy && len(s.litter) > 0 {
		closeOne := s.litter[0]
		s.litter = s.litter[1:]
		s.lane.start(func() error { closeOne(); return nil }, func(error) {})
	}
	n.doSiteChores()
	n.advanceSeed()
	n.writeSource()
	n.feedSite()
	n.callSite()
}

// tidySite ends whatever the node's role no longer allows.
func (n *Node) tidySite() {
	s := &n.site
	if !n.replica.Serving() {
		n.closeSiteFeed()
	}
	if !n.mayRelay() {
		n.closeSource()
		n.discardSeed()
	}
	if term := replica.Term(n.replica.Folder().Epoch); term != s.term {
		s.term, s.pulse, s.trouble = term, sitePulse{}, ""
		n.hangUpCalls(0) // the other site should hear of it at once
	}
}

func (n *Node) mayRelay() bool { return n.replica.Relaying() && n.site.order == nil }

func (n *Node) siteIsIdle() bool {
	return !n.hasSites() || !n.site.lane.busy && len(n.site.litter) == 0
}

func (n *Node) hangUpSite() {
	n.closeSiteFeed()
	n.closeSource()
	n.hangUpCalls(never)
	n.endSiteOrder(errors.New("the node has ended"))
}

func (n *Node) closeSite() {
	if seed := n.site.seed; seed != nil {
		seed.close()
	}
	for _, closeOne := range n.site.litter {
		closeOne()
	}
}

// doSiteChores moves the standby's hold on the journal.
func (n *Node) doSiteChores() {
	s := &n.site
	if s.lane.busy || n.now < s.choreAt {
		return
	}
	s.choreAt = n.now + n.limits.SiteTimeout
	files, dir, role := n.world.FS, n.config.Dir, n.Role()
	hold := journal.Hold{Name: siteHoldName, After: s.hold, Bytes: n.limits.SiteHoldBytes}
	moves := role == admin.Primary && s.hold != s.heldAfter
	s.lane.start(func() error {
		if moves {
			return hold.Place(files, JournalDir(dir))
		} else if role == admin.Backup || role == admin.Standby {
			return journal.ReleaseHold(files, JournalDir(dir), siteHoldName)
		}
		return nil
	}, func(err error) {
		if err != nil {
			n.siteTrouble(err)
		} else if moves {
			s.heldAfter = hold.After
		}
	})
}

// termFor returns the term to welcome a client in. One that has been served by a
// site that was promoted since must not come back here, where its messages would be lost.
func (n *Node) termFor(hello *frame.Hello) (uint64, error) {
	term := replica.Term(n.replica.Epoch())
	if n.hasSites() && hello.Term > term {
		return 0, &frame.Refusal{Reason: "the other site has been promoted"}
	} else if n.replica.Register().Site.ForkRecord == 0 {
		return 0, nil
	}
	return term, nil
}

// siteTrouble keeps why the sites are not linked, and logs it now and then.
func (n *Node) siteTrouble(err error) {
	s := &n.site
	if s.trouble = err.Error(); n.now >= s.reportAt && n.stop == nil {
		s.reportAt = n.now + waitReport
		n.log.Warn("trouble between the sites", "error", err)
	}
}

func (n *Node) siteStatus() *admin.Site {
	if !n.hasSites() {
		return nil
	}
	s, folder := &n.site, n.replica.Folder()
	status := &admin.Site{
		Standby: folder.Site.Standby, Term: replica.Term(folder.Epoch), Linked: s.feed != nil && s.feed.planned || s.source != nil && s.source.planned,
		Copying:   s.seed != nil || s.feed != nil && s.feed.plan.Snapshot,
		SentBytes: s.sent, UnpackedBytes: s.unpacked, SetAside: n.asides.dirs,
	}
	if n.engine.Last().Seq > 0 {
		status.RecordTime = n.engine.LastTime()
	}
	if !status.Linked {
		status.Trouble = s.trouble
	}
	if n.serving {
		status.Lag = n.standbyLag()
	} else if n.leading {
		if status.Lag = s.pulse.lag; n.now-s.pulsedAt > n.limits.siteQuiet() {
			status.Lag.Micros += (n.now - s.pulsedAt).Microseconds()
		}
	}
	return status
}
