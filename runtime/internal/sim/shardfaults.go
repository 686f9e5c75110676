package sim

import (
	"slices"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/move"
)

// allFaults returns those of a pair, and those that only a reshard can meet.
func (a *App) allFaults() []fault {
	all := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool {
		// A timer that moves to a shard whose clock is an hour behind is rightly an hour late.
		return slices.Contains([]string{"clock step", "stalled observer", "lost segment"}, f.name)
	})
	all = append(all, fault{"stalled subscriber", func(c *replicas, _ *machine) {
		if len(a.subscribers) > 0 {
			oneOf(a.world, oneOf(a.world, a.subscribers...).lines...).stalledUntil = a.now + c.duration()
		}
	}})
	if len(a.pairs) == 1 {
		return all
	}
	onCoordinator := func(strike func(*coordinatorProcess)) func(*replicas, *machine) {
		return func(*replicas, *machine) {
			if len(a.coordinators) > 0 {
				strike(oneOf(a.world, a.coordinators...))
			}
		}
	}
	own := []fault{
		{"killed coordinator", onCoordinator(func(p *coordinatorProcess) { p.kill() })},
		{"interrupted coordinator", onCoordinator(func(p *coordinatorProcess) { p.interrupt() })},
		{"paused coordinator", onCoordinator(func(p *coordinatorProcess) { p.pause(a.pairs[0].duration()) })},
		{"second coordinator", func(*replicas, *machine) { a.operate() }},
		a.powerCut(),
	}
	return slices.Concat(all, own, own)
}

func (a *App) powerCut() fault {
	return fault{"power cut on a paused pair", a.cutPowerWhilePaused}
}

// cutPowerWhilePaused takes both nodes of a pair back to their last fsyncs. In the default mode that may
// lose recent writes, but a shard has none from the start of the copy until it serves again. Only the
// reshard's own steps are then at stake, and losing those must not lose what was written long ago.
func (a *App) cutPowerWhilePaused(c *replicas, _ *machine) {
	first := a.pairs[0].standing()
	own := c.standing()
	serves := own.Phase == move.Serving && own.Owns()
	if first.Phase >= move.Copying && !serves && c.paired() && c.mayCrash(c.pair[0]) && c.mayCrash(c.pair[1]) {
		c.pair[0].cutPower()
		c.pair[1].cutPower()
	}
}

// operate starts a coordinator. It mostly finishes what is under way, but may abort that, or ask for something else.
func (a *App) operate() {
	const maxCoordinators = 3
	layout := a.unfinished()
	switch {
	case len(a.coordinators) == maxCoordinators:
	case layout == "" || a.chance(0.1):
		a.startCoordinator(a.anotherLayout(), false)
	default:
		a.startCoordinator(layout, a.chance(0.2))
	}
}

// beginFaults draws the kinds of fault that strike the app until a time. It returns what takes the app's turn at them.
func (a *App) beginFaults(end time.Duration) (turn func()) {
	all := a.allFaults()
	var kinds []fault
	for range oneOf(a.world, 2, 5, 40) {
		kinds = append(kinds, oneOf(a.world, all...))
	}
	// This is the only fault that takes back steps that were answered, and it must hit one of a few moments.
	if len(a.pairs) > 1 && a.chance(0.25) {
		kinds = append(kinds[:1], a.powerCut())
	}
	strike := func() {
		if a.now >= end {
			return
		}
		fault := oneOf(a.world, kinds...)
		c := oneOf(a.world, a.pairs...)
		m := oneOf(a.world, c.pair[:]...)
		a.record(true, "fault: %s, at %s", fault.name, m.label())
		a.faults++
		fault.strike(c, m)
	}
	// A phase may last only milliseconds, so faults also come with the steps.
	share := oneOf(a.world, 0.01, 0.03, 0.1)
	a.onStep = func() {
		if a.now < end && a.chance(share) {
			a.after(a.about(2*a.network.latency), strike)
		}
	}
	return func() {
		switch {
		case len(a.versions) > 1 && a.chance(0.5):
			a.deployAtRandom()
		case len(a.pairs) > 1 && len(a.coordinators) == 0 && a.chance(a.reshardShare):
			a.operate()
		case len(a.coordinators) == 0 || a.chance(0.3):
			strike()
		}
	}
}
