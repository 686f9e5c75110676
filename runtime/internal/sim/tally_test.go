package sim

import (
	"fmt"
	"io"
	"runtime/debug"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/tally"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/glue"
)

// tallyRun is one in which an app grows and shrinks. Its rule is that every acked
// write takes effect exactly once, and is then served by the shard that owns its key.
type tallyRun struct {
	*App
	traffic *shardTraffic
}

// newTallyRun founds the app on some of a number of pairs. The rest are spare.
func newTallyRun(system *System, shards, pairs int) *tallyRun {
	s := new(tallyRun)
	bank := func(e app.Effect, m *tally.Carry) (string, error) { return s.traffic.wires.bank(e, m) }
	s.App = system.AddApp(func() glue.Binding { return app.Join(new(tally.Keeper), &tally.Wirer{Bank: bank}).Bind() }, shards, pairs)
	s.traffic = newShardTraffic(s.App)
	system.progress = func() int { return s.traffic.checker.seen }
	system.lacks = s.traffic.checker.lacks
	return s
}

// audit writes to every key once more, which shows all that the key holds, and counts each shard's keys.
func (s *tallyRun) audit() {
	t := s.traffic
	t.touchEveryKey()
	s.await("one effect of every message", func() bool { return t.done() && s.allPaired() })
	first := s.pairs[0].standing()
	t.survey(first.Place.Count)
	s.await("a survey of every shard", t.done)
	for index, c := range s.pairs {
		s.await("a primary", c.paired)
		if s.failure != nil {
			return
		}
		standing := c.standing()
		status := c.primary().status()
		if standing.Owns() != (index < first.Place.Count) || standing.Owns() && standing.Layout != first.Layout {
			s.failf("shard %d stands at %+v, and shard 0 at %+v", index, standing, first)
		}
		if status.Timers > 0 || status.DeadLettersWaiting > 0 || status.Effects > 0 || status.WaitingCallers > 0 {
			s.failf("shard %d is left with %d timers, %d dead letters, %d effects and %d callers", index, status.Timers, status.DeadLettersWaiting, status.Effects, status.WaitingCallers)
		}
	}
}

func (s *tallyRun) checkLogs() {
	for _, m := range s.machines() {
		for _, text := range []string{"differs", "lost history", "messages are missing", "malformed", "panicked", "impossible", "cannot follow", "dead letters"} {
			if m.said(text) {
				s.failf("%s has logged %q", m.name, text)
			}
		}
	}
}

// RunShards runs one seed of an app that is resharded under faults.
func RunShards(seed uint64, trace io.Writer) (result Result, err error) {
	defer func() {
		value := recover()
		if value != nil {
			err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
		}
	}()
	system := newSystem(seed, trace)
	defer system.killProcesses()
	pairs := oneOf(system.world, 2, 3, 3, 4)
	s := newTallyRun(system, 1+system.random.IntN(pairs), pairs)
	system.start()
	s.traffic.start(oneOf(s.world, 15*time.Millisecond, 60*time.Millisecond))
	system.strikeFor(oneOf(s.world, 3*time.Second, 8*time.Second))
	s.traffic.stop()
	system.endFaults()
	s.finishReshard()
	s.audit()

	// What the disks hold must be right too, and fit to be resharded again.
	system.restart()
	last := s.startCoordinator(s.anotherLayout(), false)
	s.awaitCoordinators()
	if last.err != nil {
		s.failf("a reshard with no faults has failed: %v", last.err)
	}
	s.audit()
	s.checkLogs()

	result = Result{Orders: s.traffic.checker.seen, Faults: s.faults, Reshards: s.reshards, Fingerprint: s.fingerprint}
	for _, c := range s.pairs {
		result.Epochs += c.witness.value.Epoch
	}
	return result, s.failure
}
