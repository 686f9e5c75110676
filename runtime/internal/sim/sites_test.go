package sim

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

// siteScene is a primary site and a standby that have been running for a while, under traffic.
type siteScene struct {
	*sites
	east, west *site
	log        *strings.Builder
}

// playSites is play for two sites.
func playSites(t *testing.T, prepare func(*sites), script func(siteScene) (converges bool)) {
	t.Helper()
	for seed := range uint64(5) {
		var trace strings.Builder
		s := newSites(seed, &trace)
		if prepare != nil {
			prepare(s)
		}
		s.start()
		s.startTraffic(60 * time.Millisecond)
		s.runFor(time.Second)
		s.await("following", s.following)
		if s.failure == nil && script(siteScene{s, s.both[0], s.both[1], &trace}) {
			s.converge()
		}
		if s.failure != nil {
			t.Fatalf("seed %d: %v\n%s", seed, s.failure, trace.String()[max(0, trace.Len()-3000):])
		}
	}
}

func (s *site) stop() {
	for _, m := range s.nodes {
		hold(m)
	}
}

func (s *site) wipe() {
	s.stop()
	s.witness.value = register.Value{}
	for _, m := range s.nodes {
		m.newDisk()
	}
}

func (s *site) restart() {
	for _, m := range s.nodes {
		m.start()
	}
}

func (s siteScene) expectError(order func(done func(error)), want string) {
	var got error
	order(func(err error) { got = err })
	s.runFor(3 * time.Second)
	s.expect(got != nil && strings.Contains(got.Error(), want), fmt.Sprintf("the error %q, not %v", want, got))
}

func promotionOf(m *machine) func(func(error)) {
	return func(done func(error)) { m.node.PromoteSite(func(_ admin.Promotion, err error) { done(err) }) }
}

func TestAStandbyServesNobodyEvenWithItsPrimaryGone(t *testing.T) {
	playSites(t, nil, func(s siteScene) bool {
		s.order(s.senders[0], ledger.ActionRemind)
		s.east.stop()
		s.runFor(time.Second)
		s.expectService(false)
		for _, m := range s.west.nodes {
			status := m.status()
			status.Connections.Pending = 0
			s.expect(status.Processed+status.TimersFired+status.Promotions == 0 && status.Connections == admin.Connections{}, fmt.Sprintf("no work, not %+v", status))
		}
		s.east.restart()
		return true
	})
}

func TestBothSitesShowTheLagOfACutLink(t *testing.T) {
	playSites(t, nil, func(s siteScene) bool {
		s.await("catching up", func() bool { return s.east.leader().status().Site.Lag.Micros < 300_000 })
		mend := s.block(s.link())
		s.runFor(4 * time.Second)
		primary, standby := s.east.leader().status(), s.west.leader().status()
		lacks := primary.Stable - standby.Record
		s.expect(lacks > 0 && primary.Site.Lag.Records >= lacks && primary.Site.Lag.Records < lacks*5/4, fmt.Sprintf("a lag of %d records, not %+v", lacks, primary.Site))
		for _, site := range []*admin.Site{primary.Site, standby.Site} {
			s.expect(!site.Linked && site.Lag.Micros > 3_500_000 && site.Lag.Micros < 5_000_000, fmt.Sprintf("4 s of lag, not %+v", site))
		}
		mend()
		s.converge()
		s.await("no lag", func() bool {
			return s.east.leader().status().Site.Lag == admin.Lag{} && s.west.leader().status().Site.Lag == admin.Lag{}
		})
		return false
	})
}

func TestASnapshotGetsThroughALinkThatNeverLastsLongEnough(t *testing.T) {
	playSites(t, func(s *sites) { s.accounts, s.network.capacity = 100_000, 2<<10 }, func(s siteScene) bool {
		s.west.wipe()
		s.interval = 0
		for i := range 4000 {
			s.order(s.senders[i%len(s.senders)], ledger.ActionNote)
		}
		s.await("the orders", s.checker.complete)
		_ = s.east.leader().node.RequestSnapshot() // it serves
		s.runFor(5 * time.Second)
		s.west.restart()
		s.await("the snapshot", func() bool {
			s.runFor(700 * time.Millisecond)
			for _, m := range s.west.nodes {
				for _, c := range m.host.conns {
					if s.network.hosts[c.remote].site != m.host.site {
						c.reset()
					}
				}
			}
			return s.west.nodes[0].status().Record > 0
		})
		s.expect(strings.Contains(s.log.String(), "resumed=true"), "the snapshot to be resumed")
		return true
	})
}

func TestOrdersThatWouldLoseRecordsAreRefused(t *testing.T) {
	playSites(t, nil, func(s siteScene) bool {
		s.expectError(promotionOf(s.west.leader()), "can be heard")
		s.expectError(promotionOf(s.east.leader()), "does not lead a standby site")
		s.expectError(s.west.leader().node.SwitchSite, "not the primary")
		mend := s.block(s.link())
		s.runFor(200 * time.Millisecond)
		s.order(s.senders[0], ledger.ActionDeposit)
		s.runFor(20 * time.Millisecond)
		s.expectError(s.east.leader().node.SwitchSite, "nothing has changed")
		s.expectError(s.east.leader().node.SwitchSite, "no standby site is following")
		s.expectService(true)
		mend()
		return true
	})
}

func TestASwitchThatIsCutShortLosesNothing(t *testing.T) {
	playSites(t, nil, func(s siteScene) bool {
		var mend func()
		s.await("stepping down", func() bool {
			if s.east.is(admin.Primary) {
				s.east.leader().node.SwitchSite(func(err error) {
					if err == nil {
						mend = s.block(s.link())
					}
				})
			}
			return mend != nil
		})
		s.runFor(time.Second)
		s.expectService(false)
		if s.failure == nil {
			promotionOf(oneOf(s.world, s.east, s.west).leader())(func(err error) { s.expect(err == nil, fmt.Sprint("a promotion, not ", err)) })
			s.expectService(true)
			mend()
		}
		return true
	})
}

// The replaced node lacks the last records, but its site has them all and has taken over.
func TestAReplacedLeaderOfTheStandbyAdvisesNoPromotion(t *testing.T) {
	playSites(t, nil, func(s siteScene) bool {
		if s.west.alone() {
			return false
		}
		replaced := s.west.leader()
		replaced.pausedUntil = s.now + 10*time.Second
		s.await("a new leader", s.west.other(replaced).leads)
		s.switchTo(s.west)
		s.expect(s.now < replaced.pausedUntil, "the switch to end within the pause")
		s.runFor(replaced.pausedUntil - s.now + time.Second)
		s.checkLogs()
		return true
	})
}

func TestClientsDoNotGoBackToASiteThatHasBeenReplaced(t *testing.T) {
	playSites(t, nil, func(s siteScene) bool {
		var hosts []string
		for _, c := range s.clients() {
			hosts = append(hosts, c.host.name)
		}
		mendLink, mendClients := s.block(append(s.link(), s.east.routes(s.downstream.name)...)), s.block(s.east.routes(hosts...))
		s.runFor(time.Second)
		s.promote(s.west)
		s.runFor(3 * time.Second)
		mendClients()
		s.west.stop()
		s.runFor(time.Second)
		s.expect(s.east.is(admin.Primary), "the old site to go on leading")
		s.expectService(false)
		s.west.restart()
		mendLink()
		return true
	})
}

func TestASiteThatIsRebuiltWithItsOldFlagsFoundsNoRival(t *testing.T) {
	playSites(t, nil, func(s siteScene) bool {
		s.east.wipe()
		s.east.restart()
		s.expectWaiting(s.east.nodes[0], "the other site to be promoted")
		s.promote(s.west)
		return true
	})
}

func TestSitesWithDifferentDataSaySo(t *testing.T) {
	playSites(t, nil, func(s siteScene) bool {
		s.interval = 0
		s.west.wipe()
		var hosts []string
		for name := range s.network.hosts {
			if s.network.hosts[name].site == "" {
				hosts = append(hosts, name)
			}
		}
		s.block(s.west.routes(hosts...))
		mend := s.block(s.link())
		for _, m := range s.west.nodes {
			m.config.Standby = false
		}
		s.west.restart()
		s.expectWaiting(s.west.nodes[0], "the other site, to hear that it is empty too")
		for _, m := range s.west.nodes {
			m.config.Bootstrap = true
			m.kill()
		}
		s.await("a rival", func() bool { return s.west.is(admin.Primary) })
		mend()
		saysSo := func(leader *machine) bool {
			return leader != nil && strings.Contains(leader.status().Site.Trouble, "other data")
		}
		s.await("both sites' saying so", func() bool { return saysSo(s.east.leader()) && saysSo(s.west.leader()) })
		return false
	})
}

func TestAStandbyThatDiffersIsReplaced(t *testing.T) {
	states := map[string]*glue.State{}
	playSites(t, func(s *sites) {
		for _, m := range s.both[1].nodes {
			m.config.Bind = func() glue.Binding {
				binding := ledger.NewKeeper().Bind()
				states[m.name] = binding.State
				return binding
			}
		}
	}, func(s siteScene) bool {
		s.converge()
		s.runFor(3 * time.Second) // a node that is still storing one snapshot skips the next
		for _, m := range s.west.nodes {
			var tx txn.Tx
			txn.Begin(&tx, states[m.name], time.Time{})
			ledger.State((*app.Tx)(&tx)).SetCount(0)
			states[m.name].Store.Commit()
		}
		standby := s.west.leader()
		_ = s.east.leader().node.RequestSnapshot() // it serves
		s.runFor(5 * time.Second)
		s.expect(standby.said("differs from the primary site's") && standby.said("has taken the primary site's snapshot"), "it to be reported and replaced")
		return true
	})
}

func TestAStandbyWithAnOlderModelWaitsToBeUpgraded(t *testing.T) {
	playSites(t, nil, func(s siteScene) bool {
		s.west.wipe()
		for _, m := range s.west.nodes {
			withModel(m, `"int64"`, `"string"`)
		}
		s.west.restart()
		s.await("the standby's saying so", func() bool {
			return s.west.leader() != nil && strings.Contains(s.west.leader().status().Site.Trouble, "upgrade the standby site first")
		})
		s.expectError(promotionOf(s.west.leader()), "no data")
		return false
	})
}
