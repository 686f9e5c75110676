package sim

import (
	"fmt"
	"io"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/tally"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/runtime/internal/node"
	"github.com/tandem-platform/tandem/transport/shard"
)

// sharded is a run in which an app grows and shrinks. Its rule is that every acked
// write takes effect exactly once, and is then served by the shard that owns its key.
type sharded struct {
	*world
	network   *network
	pairs     []*cluster   // each has only a pair and its witness, so that the faults of a pair strike it as they are
	addresses shard.Layout // of every pair, spare ones included
	traffic   *shardTraffic

	coordinators []*coordinatorProcess // that are running
	started      int                   // how many coordinators have been
	reshards     int                   // that a coordinator has reported done
	faults       int
	onStep       func() // called as a coordinator sends a step; may be nil
}

// newSharded founds an app on some of a number of pairs. The rest are spare.
func newSharded(w *world, shards, pairs int) *sharded {
	s := &sharded{world: w}
	s.network = &network{
		world: w, hosts: map[string]*host{}, cuts: map[route]int{},
		latency: oneOf(w, 50*time.Microsecond, time.Millisecond, 4*time.Millisecond), capacity: oneOf(w, 2<<10, 64<<10),
	}
	for index := range pairs {
		s.addresses = append(s.addresses, []string{fmt.Sprintf("s%d:1", index), fmt.Sprintf("s%d:2", index)})
	}
	for index := range s.addresses {
		founding := engine.Founding{Index: index}
		if index < shards && shards > 1 {
			founding.Layout = s.addresses[:shards]
		}
		s.addPair(founding)
	}
	s.traffic = newShardTraffic(s.network, s.addresses[:1])
	return s
}

func (s *sharded) addPair(founding engine.Founding) {
	c := &cluster{world: s.world, network: s.network, witness: &witness{network: s.network}, sync: s.chance(0.3)}
	names := s.addresses[founding.Index]
	for i, name := range names {
		c.pair[i] = c.addMachine(name, c.witness, node.Config{Bind: app.Join(new(tally.Keeper), &tally.Wirer{Bank: s.bank}).Bind, Peer: names[1-i], Sync: c.sync, Founding: founding})
	}
	s.pairs = append(s.pairs, c)
}

func (s *sharded) bank(e app.Effect, m *tally.Carry) (string, error) {
	return s.traffic.wires.bank(e, m)
}

func (s *sharded) machines() (all []*machine) {
	for _, c := range s.pairs {
		all = append(all, c.pair[:]...)
	}
	return all
}

// standing returns what a pair's primary has stored of its place, or the zero value if it has no primary.
func (c *cluster) standing() move.Standing {
	primary := c.primary()
	if primary == nil {
		return move.Standing{}
	}
	return primary.node.Standing()
}

// unfinished returns the layout of a reshard for which some shard is paused, as its log says, or "".
func (s *sharded) unfinished() string {
	for _, c := range s.pairs {
		standing := c.standing()
		if standing.Phase != move.Serving {
			return standing.Next
		}
	}
	return ""
}

// anotherLayout returns one with more or fewer shards than the app has.
func (s *sharded) anotherLayout() string {
	standing := s.pairs[0].standing()
	for {
		count := 1 + s.random.IntN(len(s.addresses))
		if count != standing.Place.Count {
			return s.addresses[:count].String()
		}
	}
}

func (s *sharded) allPaired() bool {
	return !slices.ContainsFunc(s.pairs, func(c *cluster) bool { return !c.paired() })
}

// await demands that something happens. A slow configuration may take long, for as long as its traffic moves.
func (s *sharded) await(what string, done func() bool) {
	for before := -1; before < s.traffic.checker.seen; {
		before = s.traffic.checker.seen
		if s.runUntil(recoveryLimit, done) {
			return
		}
	}
	var statuses strings.Builder
	for _, m := range s.machines() {
		fmt.Fprintf(&statuses, "\n%s: %+v", m.name, m.status())
	}
	s.failf("%s did not happen within %v; %s%s", what, recoveryLimit, s.traffic.checker.lacks(), &statuses)
}

// awaitCoordinators waits for every run to end, and for what they sent to arrive.
func (s *sharded) awaitCoordinators() {
	s.await("the end of every coordinator", func() bool { return len(s.coordinators) == 0 })
	s.runFor(time.Second)
	s.await("every pair in sync", s.allPaired)
}

// finishReshard does what the log of a paused shard advises. With no faults, that must work.
func (s *sharded) finishReshard() {
	s.awaitCoordinators()
	layout := s.unfinished()
	if layout == "" {
		return
	}
	p := s.startCoordinator(layout, false)
	s.awaitCoordinators()
	if s.unfinished() != "" {
		s.failf("the app is still paused after a reshard to %s was run again, which returned: %v", layout, p.err)
	}
}

// audit writes to every key once more, which shows all that the key holds, and counts each shard's keys.
func (s *sharded) audit() {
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

func (s *sharded) checkLogs() {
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
	w := &world{random: rand.New(rand.NewPCG(seed, 0)), trace: trace}
	pairs := oneOf(w, 2, 3, 3, 4)
	s := newSharded(w, 1+w.random.IntN(pairs), pairs)
	defer s.killCoordinators()
	for _, m := range s.machines() {
		s.after(s.about(20*time.Millisecond), m.start)
	}
	s.await("the start of every pair", s.allPaired)
	s.traffic.start(oneOf(s.world, 15*time.Millisecond, 60*time.Millisecond))
	s.reshardUnderFaults(oneOf(s.world, 3*time.Second, 8*time.Second))
	s.finishReshard()
	s.audit()

	// What the disks hold must be right too, and fit to be resharded again.
	for _, m := range s.machines() {
		m.kill()
	}
	s.await("the restart of every pair", s.allPaired)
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
