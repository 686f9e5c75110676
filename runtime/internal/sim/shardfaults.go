package sim

import (
	"slices"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/move"
)

// shardFault strikes one of the app's pairs, or a coordinator.
type shardFault struct {
	name   string
	strike func(*cluster, *machine)
}

// allFaults returns those of a pair, and those that only a reshard can meet.
func (s *sharded) allFaults() []shardFault {
	var all []shardFault
	for _, f := range faults {
		// A timer that moves to a shard whose clock is an hour behind is rightly an hour late.
		if !slices.Contains([]string{"clock step", "stalled observer", "lost segment"}, f.name) {
			all = append(all, shardFault{f.name, f.strike})
		}
	}
	onCoordinator := func(strike func(*coordinatorProcess)) func(*cluster, *machine) {
		return func(*cluster, *machine) {
			if len(s.coordinators) > 0 {
				strike(oneOf(s.world, s.coordinators...))
			}
		}
	}
	own := []shardFault{
		{"killed coordinator", onCoordinator((*coordinatorProcess).kill)},
		{"interrupted coordinator", onCoordinator(func(p *coordinatorProcess) { p.interrupt() })},
		{"paused coordinator", onCoordinator(func(p *coordinatorProcess) { p.pause(s.pairs[0].duration()) })},
		{"second coordinator", func(*cluster, *machine) { s.operate() }},
		s.powerCut(),
		{"stalled subscriber", func(c *cluster, _ *machine) {
			oneOf(s.world, s.traffic.subscriber.lines...).stalledUntil = s.now + c.duration()
		}},
	}
	return slices.Concat(all, own, own)
}

func (s *sharded) powerCut() shardFault {
	return shardFault{"power cut on a paused pair", s.cutPowerWhilePaused}
}

// cutPowerWhilePaused takes both nodes of a pair back to their last fsyncs. In the default mode that may
// lose recent writes, but a shard has none from the start of the copy until it serves again. Only the
// reshard's own steps are then at stake, and losing those must not lose what was written long ago.
func (s *sharded) cutPowerWhilePaused(c *cluster, _ *machine) {
	first := s.pairs[0].standing()
	own := c.standing()
	serves := own.Phase == move.Serving && own.Owns()
	if first.Phase >= move.Copying && !serves && c.paired() && c.mayCrash(c.pair[0]) && c.mayCrash(c.pair[1]) {
		c.pair[0].cutPower()
		c.pair[1].cutPower()
	}
}

// operate starts a coordinator. It mostly finishes what is under way, but may abort that, or ask for something else.
func (s *sharded) operate() {
	const maxCoordinators = 3
	layout := s.unfinished()
	switch {
	case len(s.coordinators) == maxCoordinators:
	case layout == "" || s.chance(0.1):
		s.startCoordinator(s.anotherLayout(), false)
	default:
		s.startCoordinator(layout, s.chance(0.2))
	}
}

// reshardUnderFaults runs one reshard after another for a time, and then lets all faults end.
func (s *sharded) reshardUnderFaults(duration time.Duration) {
	all := s.allFaults()
	var kinds []shardFault
	for range oneOf(s.world, 2, 5, 40) {
		kinds = append(kinds, oneOf(s.world, all...))
	}
	// This is the only fault that takes back steps that were answered, and it must hit one of a few moments.
	if s.chance(0.25) {
		kinds = append(kinds[:1], s.powerCut())
	}
	end := s.now + duration
	strike := func() {
		if s.now >= end {
			return
		}
		fault := oneOf(s.world, kinds...)
		c := oneOf(s.world, s.pairs...)
		m := oneOf(s.world, c.pair[:]...)
		s.tracef("fault: %s, at %s", fault.name, m.name)
		s.faults++
		fault.strike(c, m)
	}
	// A phase may last only milliseconds, so faults also come with the steps.
	share := oneOf(s.world, 0.01, 0.03, 0.1)
	s.onStep = func() {
		if s.chance(share) {
			s.after(s.about(2*s.network.latency), strike)
		}
	}
	gap := oneOf(s.world, 100*time.Millisecond, 400*time.Millisecond)
	for s.now < end && s.failure == nil {
		s.runFor(s.about(gap))
		if len(s.coordinators) == 0 {
			s.operate()
		} else if s.chance(0.3) {
			strike()
		}
	}
	s.onStep = nil
	s.traffic.stop()
	s.endFaults()
}

func (s *sharded) endFaults() {
	for _, c := range s.pairs {
		c.witness.flakiness = 0
	}
	for _, m := range s.machines() {
		m.death = nil
		m.failingSyncs = 0
	}
	s.runFor(4 * time.Second) // the longest that a fault lasts
	s.await("the end of all faults", func() bool {
		return s.allPaired() && !slices.ContainsFunc(s.pairs, func(c *cluster) bool { return c.witness.inFlight > 0 })
	})
}
