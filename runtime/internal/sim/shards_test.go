package sim

import (
	"flag"
	"io"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/env"
)

var shardSeeds = flag.Uint64("shard-seeds", 20, "how many seeds TestResharding runs")

// A step that has been answered may not have been fsynced. A shard that loses it must not lose a partition.
func TestAPairLosesPowerAtEachStepOfAReshard(t *testing.T) {
	for _, counts := range [][2]int{{1, 2}, {2, 1}} {
		for victim := range 2 {
			cuts := 0
			for step := 1; ; step++ {
				reached, cut := cutPowerAtStep(t, counts[0], counts[1], victim, step)
				if cut {
					cuts++
				}
				if !reached {
					break
				}
			}
			if cuts < 10 {
				t.Errorf("from %d shards to %d, shard %d lost power at only %d steps", counts[0], counts[1], victim, cuts)
			}
		}
	}
}

// cutPowerAtStep reports whether the reshard had so many steps, and whether the app was then copying or later.
func cutPowerAtStep(t *testing.T, from, to, victim, step int) (reached, cut bool) {
	const seed = 1
	s := newTallyRun(newSystem(seed, nil), from, 2)
	defer s.killProcesses()
	s.network.latency = 50 * time.Microsecond
	s.traffic.accounts = 10
	for _, m := range s.machines() {
		m.config.Sync = false
		m.config.Limits = env.Limits{SyncInterval: time.Second}
		m.diskLatency = 2 * time.Millisecond
		m.start()
	}
	s.await("the start of every pair", s.allPaired)
	s.traffic.start(10 * time.Millisecond)
	s.runFor(100 * time.Millisecond)
	s.traffic.stop()

	sent := 0
	s.onStep = func() {
		sent++
		if sent == step {
			s.after(0, func() {
				s.cutPowerWhilePaused(s.pairs[victim], nil)
				cut = s.pairs[victim].pair[0].node == nil
			})
		}
	}
	p := s.startCoordinator(s.addresses[:to].String(), false)
	s.awaitCoordinators()
	if p.err == nil && s.unfinished() != "" {
		s.failf("the reshard has reported success, and left a shard paused")
	}
	s.finishReshard()
	s.audit()
	if s.failure != nil {
		t.Fatalf("seed %d failed from %d shards to %d, with a power cut on shard %d at step %d: %v", seed, from, to, victim, step, s.failure)
	}
	return sent >= step, cut
}

func TestResharding(t *testing.T) { runSeeds(t, RunShards, *shardSeeds) }

func TestAReshardingSeedReplaysExactly(t *testing.T) {
	for seed := range uint64(3) {
		first, _ := RunShards(seed, nil)
		again, _ := RunShards(seed, io.Discard)
		if first != again || first.Reshards == 0 {
			t.Errorf("seed %d gave %+v, then %+v", seed, first, again)
		}
	}
}

// Random faults seldom leave a message between two shards for as long as a reshard takes.
func TestAReshardWaitsForTheAppsMessagesToItself(t *testing.T) {
	runSeeds(t, reshardWhileShardsAreApart, 20)
}

func reshardWhileShardsAreApart(seed uint64, trace io.Writer) (Result, error) {
	s := newTallyRun(newSystem(seed, trace), 2, 3)
	defer s.killProcesses()
	s.traffic.accounts = 10
	for _, m := range s.machines() {
		m.start()
	}
	s.await("the start of every pair", s.allPaired)
	part := func(change int) {
		for _, a := range s.pairs[0].pair {
			for _, b := range s.pairs[1].pair {
				s.network.cuts[route{a.name, b.name}] += change
				s.network.cuts[route{b.name, a.name}] += change
			}
		}
	}
	part(1)
	s.traffic.start(10 * time.Millisecond)
	s.runFor(300 * time.Millisecond)
	s.traffic.stop()
	s.after(5*time.Second, func() { part(-1) })
	s.startCoordinator(s.addresses[:oneOf(s.world, 1, 3)].String(), false)
	s.awaitCoordinators()
	s.finishReshard()
	s.audit()
	return Result{}, s.failure
}
