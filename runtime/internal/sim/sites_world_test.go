package sim

import (
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/node"
)

// site is a pair with its own witness, or a node alone. Its cluster is the run's
// but for those, so that the faults of a pair strike it as they are.
type site struct {
	*cluster
	nodes []*machine
}

// sites is a run with two. Every client knows the addresses of both.
type sites struct {
	*cluster
	both     [2]*site
	switches int
}

func newSites(seed uint64, trace io.Writer) *sites {
	c := newCluster(seed, trace)
	c.network.distance = 25 * time.Millisecond
	far := *c
	far.witness, far.sync = &witness{network: c.network}, c.chance(0.3)
	bind := c.pair[0].config.Bind
	far.pair[0] = c.addMachine("x", far.witness, node.Config{Bind: bind, Peer: "y", Sync: far.sync, Standby: true})
	far.pair[1] = c.addMachine("y", far.witness, node.Config{Bind: bind, Peer: "x", Sync: far.sync, Standby: true})
	s := &sites{cluster: c, both: [2]*site{{c, c.pair[:]}, {&far, far.pair[:]}}}
	for _, each := range s.both {
		if m := each.pair[0]; c.chance(0.25) {
			each.nodes, m.witness, m.config.Peer = each.nodes[:1], nil, ""
		}
	}
	for _, each := range s.both {
		for _, m := range each.nodes {
			m.host.site, m.config.OtherSite = each.pair[0].name, s.opposite(each).names()
			limits := &m.config.Limits
			limits.SiteTimeout, limits.SiteBundleBytes = 2*time.Second, oneOf(c.world, 600, 16<<10)
			if limits.History.Age > 0 && limits.History.Bytes >= 1<<20 { // or each snapshot would leave the standby behind
				limits.SiteHoldBytes = 1
			}
		}
	}
	addresses := slices.Concat(s.both[0].names(), s.both[1].names())
	c.downstream.config.Upstreams[0].Addresses = addresses
	for _, client := range s.clients() {
		client.addresses, client.attempts = addresses, nil
		for range addresses {
			client.attempts = append(client.attempts, new(attempt))
		}
	}
	return s
}

// clients returns those of the app that has two sites.
func (s *sites) clients() []*client {
	all := []*client{s.bumps.bumper.client, s.bumps.peeker.client}
	for _, sender := range s.senders {
		all = append(all, sender.client)
	}
	for _, o := range s.observers {
		if o.addresses[0] != s.downstream.name {
			all = append(all, o.client)
		}
	}
	return all
}

func (s *sites) machines() []*machine {
	return slices.Concat(s.both[0].nodes, s.both[1].nodes, []*machine{s.downstream})
}

func (s *sites) opposite(one *site) *site {
	if one == s.both[0] {
		return s.both[1]
	}
	return s.both[0]
}

func (s *site) names() (names []string) {
	for _, m := range s.nodes {
		names = append(names, m.name)
	}
	return names
}

func (s *site) alone() bool { return len(s.nodes) == 1 }

// leader returns the machine that leads the site, or nil.
func (s *site) leader() *machine {
	if !s.alone() {
		return s.primary()
	} else if s.nodes[0].leads() {
		return s.nodes[0]
	}
	return nil
}

func (s *site) whole() bool { return s.leader() != nil && (s.alone() || s.paired()) }

func (s *site) is(role admin.Role) bool { return s.leader() != nil && s.leader().node.Role() == role }

// serving returns a site that is the primary, or nil.
func (s *sites) serving() *site {
	for _, each := range s.both {
		if each.is(admin.Primary) {
			return each
		}
	}
	return nil
}

// following reports whether both sites are whole, and one is being sent the other's records.
func (s *sites) following() bool {
	primary := s.serving()
	if primary == nil || !primary.whole() || !s.opposite(primary).whole() || !s.opposite(primary).is(admin.Standby) {
		return false
	}
	standby := s.opposite(primary).leader().status()
	return standby.Site.Linked && !standby.Site.Copying && standby.Site.Standby && standby.Record > 0
}

func (s *sites) await(what string, done func() bool) {
	if !s.runUntil(recoveryLimit, done) {
		s.failStuck(what)
	}
}

func (s *sites) failStuck(what string) {
	for _, m := range s.machines() {
		status := m.status()
		what += fmt.Sprintf("\n%s: %s (%s), epoch %d, record %d, hash at %d, site %+v", m.name, status.Role, status.WaitsFor, status.Epoch, status.Record, status.HashRecord, status.Site)
	}
	s.failf("this did not happen within %v: %s", recoveryLimit, what)
}

// converge stops the traffic, and demands that every order has taken effect,
// and that every node of both sites comes to have the same state.
func (s *sites) converge() {
	s.interval = 0
	s.survey()
	recovered := func() bool { return s.checker.complete() && s.bumps.answered() && s.following() }
	for before := -1; before != len(s.checker.entries.messages) && !recovered(); {
		before = len(s.checker.entries.messages)
		s.runUntil(recoveryLimit, recovered)
	}
	if !recovered() {
		s.failStuck("recovery")
		return
	}
	since, nodes := s.serving().leader().status().Record, slices.Concat(s.both[0].nodes, s.both[1].nodes)
	s.await("a snapshot on every node", func() bool {
		first, agreed, still := nodes[0].status(), true, true
		for _, m := range nodes {
			status := m.status()
			if status.HashRecord == first.HashRecord && status.Hash != first.Hash && first.HashRecord > since {
				s.failf("%s and %s differ after record %d", nodes[0].name, m.name, first.HashRecord)
			}
			agreed = agreed && status.HashRecord == first.HashRecord && first.HashRecord > since
			still = still && !status.Snapshotting && status.Record == first.Record
		}
		if primary := s.serving(); !agreed && still && primary != nil {
			_ = primary.leader().node.RequestSnapshot() // it serves
		}
		return agreed && s.following()
	})
}

// switchTo makes planned switches until a site is the primary.
func (s *sites) switchTo(target *site) {
	s.await("a planned switch", func() bool {
		if from := s.opposite(target); from.is(admin.Primary) {
			s.orderSwitch(from.leader())
			if target.isOutpaced() {
				s.interval = 0 // a switch is refused until the standby has caught up
			}
		}
		return target.is(admin.Primary)
	})
}

// isOutpaced reports whether a standby has fallen far behind because it may replicate only one
// record in each round trip. The primary site can have a wider window, and make records faster than that.
func (s *site) isOutpaced() bool {
	m := s.leader()
	return m != nil && m.config.Limits.WindowRecords == 1 && m.status().Site.Lag.Micros > (5*time.Second).Microseconds()
}

func (s *sites) orderSwitch(m *machine) {
	m.ask(func() {
		m.node.SwitchSite(func(err error) {
			if err == nil {
				s.switches++
			}
		})
	})
}

func (s *sites) start() {
	for _, m := range s.machines() {
		s.after(s.about(20*time.Millisecond), m.start)
	}
}

// RunSites runs one seed with two sites: faults and planned switches, which must
// lose nothing; the loss of the primary site; a promotion; its return; and failing back.
func RunSites(seed uint64, trace io.Writer) (result Result, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
		}
	}()
	s := newSites(seed, trace)
	s.start()
	interval := oneOf(s.world, 30*time.Millisecond, 90*time.Millisecond)
	var lost *site
	for _, phase := range []func(){
		func() { result.Faults = s.wreakHavoc(oneOf(s.world, 2*time.Second, 5*time.Second), true) },
		func() { lost = s.serving(); result.Faults += s.sufferDisaster(lost) },
		func() { s.switchTo(lost) },
	} {
		if s.failure == nil {
			s.startTraffic(interval)
			phase()
			s.converge()
			s.checkLogs()
		}
	}
	result.Orders = len(s.checker.entries.messages) + len(s.checker.deadLetters.messages)
	result.Switches, result.Fingerprint = s.switches, s.fingerprint
	return result, s.failure
}

// checkLogs fails the run if a node has noticed what must never happen.
func (s *sites) checkLogs() {
	never := []string{"differs", "malformed", "panicked", "impossible", "cannot follow", "cannot come after", "cannot apply", "neither site", "other data", "stepped down at"}
	if !s.checker.forked {
		never = append(never, "lost history", "messages are missing", "never reached the primary site", "leads without records", "older copy")
	}
	for _, m := range s.machines() {
		if i := slices.IndexFunc(never, m.said); i >= 0 {
			s.failf("%s has logged %q", m.name, never[i])
		}
	}
}
