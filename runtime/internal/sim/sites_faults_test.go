package sim

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

// A node alone has no peer to repair it, and needs no guard.
var faultsAlone = []string{"kill", "stop", "snapshot", "pause", "partition", "reset", "stalled disk", "full disk", "failed fsync", "clock step"}

func (s *sites) survey() { s.order(s.senders[0], ledger.ActionSurvey) }

// routes returns both ways between a site's nodes and some hosts.
func (s *site) routes(hosts ...string) (routes []route) {
	for _, mine := range s.names() {
		for _, theirs := range hosts {
			routes = append(routes, route{mine, theirs}, route{theirs, mine})
		}
	}
	return routes
}

func (s *sites) link() []route { return s.both[0].routes(s.both[1].names()...) }

// block cuts routes until its result is called.
func (s *sites) block(routes []route) (mend func()) {
	change := func(by int) {
		for _, r := range routes {
			s.network.cuts[r] += by
		}
	}
	change(1)
	return func() { change(-1) }
}

// wreakHavoc strikes both sites and the link for a time, and then lets all faults end.
func (s *sites) wreakHavoc(duration time.Duration, switches bool) (count int) {
	var kinds []int
	for range oneOf(s.world, 2, 5, 40) {
		kinds = append(kinds, s.random.IntN(len(faults)))
	}
	gap := oneOf(s.world, 60*time.Millisecond, 200*time.Millisecond, 500*time.Millisecond)
	for end := s.now + duration; s.now < end && s.failure == nil; count++ {
		s.runFor(s.about(gap))
		at, fault := oneOf(s.world, s.both[:]...), faults[oneOf(s.world, kinds...)]
		switch m := oneOf(s.world, at.nodes...); {
		case switches && s.chance(0.25) && s.serving() != nil:
			s.tracef("order: switch sites")
			s.orderSwitch(s.serving().leader())
		case s.chance(0.15):
			s.tracef("fault: the link is cut")
			s.cut(2*s.duration(), s.link()...)
		case at.alone() && fault.name == "power cut":
			m.cutPower()
		case !at.alone() || slices.Contains(faultsAlone, fault.name):
			s.tracef("fault: %s, at %s", fault.name, m.name)
			fault.strike(&at.replicas, m)
		}
	}
	for _, m := range s.machines() {
		m.death, m.failingSyncs = nil, 0
	}
	for _, each := range s.both {
		each.witness.flakiness = 0
	}
	s.await("the end of all faults", func() bool {
		return !slices.ContainsFunc(s.both[:], func(each *site) bool { return each.witness.inFlight > 0 || each.witness.down > 0 || !each.whole() }) &&
			!slices.ContainsFunc(s.machines(), func(m *machine) bool { return max(m.pausedUntil, m.diskFullUntil, m.diskStallUntil) > s.now })
	})
	return count
}

// sufferDisaster loses the primary site, promotes the other, and brings the first back.
func (s *sites) sufferDisaster(lost *site) (faults int) {
	s.runFor(s.about(300 * time.Millisecond))
	mendLink := s.block(s.link())
	s.runFor(s.about(oneOf(s.world, time.Millisecond, 400*time.Millisecond)))
	s.await("a primary to lose", func() bool { return lost.is(admin.Primary) })
	if s.failure != nil {
		return 0
	}
	hosts := []string{s.downstream.name}
	for _, c := range s.clients() {
		hosts = append(hosts, c.host.name)
	}
	released, mendClients := lost.leader().status().Stable, s.block(lost.routes(hosts...))
	dies := s.chance(0.7) // or else it is only cut off, and goes on leading
	s.tracef("disaster: at record %d; the site dies: %t", released, dies)
	for _, m := range lost.nodes {
		if dies {
			m.held = true
			m.kill()
		}
	}
	promotion := s.promote(s.opposite(lost))
	s.runFor(s.about(time.Second))

	// A site that starts, and can reach the other, needs nothing to keep clients away.
	mendLink()
	calm := dies && s.chance(0.5)
	if calm {
		mendClients()
	}
	var disks []*machine
	for _, m := range lost.nodes {
		disks = append(disks, &machine{disk: m.disk})
		m.start()
	}
	if !calm {
		faults = s.wreakHavoc(2*time.Second, false)
	}
	s.await("the old site's following", s.following)
	if !calm {
		mendClients()
	}
	harmed := slices.ContainsFunc(lost.nodes, func(m *machine) bool {
		return m.flipped || !slices.ContainsFunc(disks, func(was *machine) bool { return was.disk == m.disk })
	})
	if released > promotion.Record && !harmed && s.failure == nil {
		s.checkSetAside(lost, promotion.Record, released)
	}
	return faults
}

// promote does as an operator would, and tells the checks what may now be lost.
func (s *sites) promote(standby *site) (promotion admin.Promotion) {
	done, asking := false, false
	s.await("a promotion", func() bool {
		if m := standby.leader(); m != nil && !done && !asking {
			s.allowLoss(replica.Term(m.status().Epoch) + 1)
			m.ask(func() {
				asking = true
				m.node.PromoteSite(func(p admin.Promotion, err error) { promotion, done, asking = p, err == nil, false })
			})
		}
		return done
	})
	return promotion
}

func (s *sites) allowLoss(term uint64) {
	s.checker.allowLoss(term)
	s.bumps.forked = true
	for _, sender := range s.senders {
		sender.replays, sender.onLoss = true, func() {}
	}
}

// checkSetAside demands a readable journal with all that was released, and did not get to the other site.
func (s *sites) checkSetAside(old *site, kept, released uint64) {
	for _, m := range old.nodes {
		root := filepath.Join(m.config.Dir, "set-aside")
		names, _ := m.disk.List(root)
		for _, name := range names {
			if _, unfinished := datadir.ReadFolder(m.disk, filepath.Join(root, name)); unfinished != nil {
				continue
			}
			view, err := journal.Look(m.disk, datadir.Journal(filepath.Join(root, name)))
			if err != nil {
				s.failf("%s of %s: %v", name, m.name, err)
				return
			}
			first := view.Snapshots[0].Seq
			for seq, records := first, view.Records(first); seq < view.Stable && err == nil; seq++ {
				_, err = records.Next()
			}
			if err == nil && view.Stable >= released {
				return
			}
		}
	}
	s.failf("records %d to %d were released and lost, and have not been set aside", kept+1, released)
}
