package sim

import (
	"fmt"
	"io"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/runtime/internal/node"
	"github.com/tandem-platform/tandem/runtime/internal/session"
	"github.com/tandem-platform/tandem/transport"
)

// cluster is all that one run has.
type cluster struct {
	replicas
	senders []*sender
	checker *checker
	bumps   *bumps

	retained *uint64 // nil unless the pair keeps segments
	readings []reading
	accounts int
	interval time.Duration // between bursts of orders; zero stops them
}

// newCluster draws a configuration. Its limits are tiny, so that a short run
// meets full windows, spills, new segments and snapshots.
func newCluster(seed uint64, trace io.Writer) *cluster {
	w := &world{random: rand.New(rand.NewPCG(seed, 0)), trace: trace}
	c := &cluster{replicas: replicas{world: w, sync: w.chance(0.3)}, accounts: oneOf(w, 3, 30, 600)}
	c.network = newNetwork(w)
	c.witness = &witness{network: c.network}
	keeper := func() glue.Binding {
		k := ledger.NewKeeper()
		k.Retained = c.retained
		return k.Bind()
	}
	c.pair[0] = c.addMachine("a", c.witness, node.Config{Bind: keeper, Peer: "b", Sync: c.sync})
	c.pair[1] = c.addMachine("b", c.witness, node.Config{Bind: keeper, Peer: "a", Sync: c.sync})
	c.downstream = c.addMachine("d", nil, node.Config{
		Bind: new(ledger.Echo).Bind, Upstreams: []session.Upstream{{Channel: "forwarded", Addresses: []string{"a", "b"}}},
	})
	for i := range 1 + w.random.IntN(3) {
		s := &sender{onLoss: func() { w.failf("the pair has lost orders that it acked to sender %d", i) }}
		s.client = newLedgerClient(c.network, fmt.Sprint("sender", i), frame.Hello{Channel: "orders"}, s, "a", "b")
		c.senders = append(c.senders, s)
	}
	c.checker = &checker{
		world: w, senders: c.senders, accounts: map[int32]*account{},
		entered: make([]uint64, len(c.senders)), buried: make([]uint64, len(c.senders)),
		entries: stream{name: "entries"}, echoes: stream{name: "echoes"}, deadLetters: stream{name: "dead letters"},
		reminders: stream{name: "reminders"}, reminded: map[[2]uint64]bool{},
	}
	c.addObserver("observer", "entries", c.checker.onEntry, "a", "b")
	c.addObserver("letters", transport.DeadLetters, c.checker.onDeadLetter, "a", "b")
	c.addObserver("sleeper", "reminders", c.checker.onReminder, "a", "b")
	c.bumps = newBumps(c.network)
	c.addObserver("listener", "entries", c.checker.onEcho, "d")
	return c
}

func (c *cluster) addObserver(name, channel string, check func(transport.Message), addresses ...string) {
	o := &observer{subscriber: subscriber{check: check}}
	o.client = newLedgerClient(c.network, name, frame.Hello{Mode: frame.Subscribe, Channel: channel}, o, addresses...)
	c.observers = append(c.observers, o)
}

func (c *cluster) machines() []*machine { return []*machine{c.pair[0], c.pair[1], c.downstream} }

// startTraffic sends bursts of orders until c.interval is set to zero.
func (c *cluster) startTraffic(interval time.Duration) {
	c.interval = interval
	var burst func()
	burst = func() {
		if c.interval == 0 {
			return
		}
		s := oneOf(c.world, c.senders...)
		for range oneOf(c.world, 1, 1, 2, 12) {
			action := oneOf(c.world, ledger.ActionDeposit, ledger.ActionDeposit, ledger.ActionNote, ledger.ActionNote, ledger.ActionClose, ledger.ActionRemind)
			if c.chance(0.04) {
				action = oneOf(c.world, ledger.ActionSurvey, ledger.ActionSurvey, ledger.ActionPoison)
			}
			c.order(s, action)
		}
		c.bumps.call()
		c.after(c.about(c.interval), burst)
	}
	burst()
}

func (c *cluster) order(s *sender, action ledger.Action) {
	s.orders = append(s.orders, ledger.Order{
		Sender: int32(slices.Index(c.senders, s)), Number: uint64(len(s.orders)) + 1, Action: action,
		Account: c.random.Int32N(int32(c.accounts)), Amount: c.random.Int64N(9) - 2, Padding: strings.Repeat("x", c.random.IntN(40)),
	})
	s.wake()
}

func (c *cluster) await(what string, done func() bool) {
	if !c.runUntil(recoveryLimit, done) {
		c.failStuck(what)
	}
}

func (c *cluster) failStuck(what string) {
	c.failf("%s did not happen within %v\na: %+v\nb: %+v\nd: %+v", what, recoveryLimit, c.pair[0].status(), c.pair[1].status(), c.downstream.status())
}

// settle stops the traffic, and demands that the pair recovers, that every
// order has taken effect, and that the replicas agree.
func (c *cluster) settle() {
	c.interval = 0
	c.order(c.senders[0], ledger.ActionSurvey)
	recovered := func() bool { return c.checker.complete() && c.bumps.answered() && c.paired() }
	// The slowest configurations take one order for each pair of fsyncs, and end
	// with a long queue. That is no failure for as long as it keeps moving.
	for before := -1; before < len(c.checker.entries.messages) && !recovered(); {
		before = len(c.checker.entries.messages)
		c.runUntil(recoveryLimit, recovered)
	}
	if !recovered() {
		c.failStuck("recovery")
	}
	since := c.pair[0].status().Record
	c.await("a snapshot on both nodes", func() bool {
		a, b := c.pair[0].status(), c.pair[1].status()
		agreed := a.HashRecord == b.HashRecord && a.HashRecord > since
		if agreed && a.Hash != b.Hash {
			c.failf("the replicas differ after record %d", a.HashRecord)
		} else if primary := c.primary(); !agreed && primary != nil && !a.Snapshotting && !b.Snapshotting && a.Record == b.Record {
			_ = primary.node.RequestSnapshot() // it leads
		}
		return agreed
	})
}

// checkLogs fails the run if a node has noticed what must never happen.
func (c *cluster) checkLogs() {
	for _, m := range c.machines() {
		for _, text := range []string{"differs", "lost history", "messages are missing", "malformed", "panicked", "impossible", "cannot follow", "there is no other", "leads without records", "older copy"} {
			if m.said(text) {
				c.failf("%s has logged %q", m.name, text)
			}
		}
	}
}

// Result is what became of one seed.
type Result struct {
	Orders, Faults int
	Epochs         uint64
	Switches       int    // planned, between sites
	Reshards       int    // that were finished
	Fingerprint    uint64 // the same whenever the seed is run
}

// Run runs one seed. If trace is not nil, all that happens is written there.
func Run(seed uint64, trace io.Writer) (result Result, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
		}
	}()
	c := newCluster(seed, trace)
	if seed%2 == 0 {
		c.startRetaining()
	}
	if seed%3 == 0 {
		c.startHazards(c.addHazards())
	}
	for _, m := range c.machines() {
		c.after(c.about(20*time.Millisecond), m.start)
	}
	c.startTraffic(oneOf(c.world, 15*time.Millisecond, 60*time.Millisecond))
	result.Faults = c.wreakHavoc(oneOf(c.world, 2*time.Second, 5*time.Second))
	c.settle()
	c.checkSegments()

	// What the disks hold must be right too.
	for _, m := range c.machines() {
		m.kill()
	}
	c.settle()
	c.checkSegments()
	c.checkLogs()
	result.Orders = len(c.checker.entries.messages) + len(c.checker.deadLetters.messages)
	result.Epochs, result.Fingerprint = c.witness.value.Epoch, c.fingerprint
	return result, c.failure
}

// wreakHavoc strikes for a time, then lets all faults end, and returns how many there were.
func (c *cluster) wreakHavoc(duration time.Duration) (count int) {
	// With every kind in every run, the rarer combinations would hardly ever come up.
	var kinds []int
	for range oneOf(c.world, 2, 5, 40) {
		kinds = append(kinds, c.random.IntN(len(faults)))
	}
	gap := oneOf(c.world, 40*time.Millisecond, 200*time.Millisecond, 600*time.Millisecond)
	for end := c.now + duration; c.now < end && c.failure == nil; count++ {
		c.runFor(c.about(gap))
		if epoch := c.witness.value.Epoch; c.chance(0.2) { // the moments after a swap are the delicate ones
			c.runUntil(gap, func() bool { return c.witness.value.Epoch != epoch })
		}
		fault, m := faults[oneOf(c.world, kinds...)], oneOf(c.world, c.pair[0], c.pair[0], c.pair[1], c.pair[1], c.downstream)
		c.tracef("fault: %s, at %s", fault.name, m.name)
		fault.strike(&c.replicas, m)
	}
	c.witness.flakiness = 0
	for _, m := range c.machines() {
		m.death, m.failingSyncs = nil, 0
	}
	// The run ends by killing everything, which the guard must allow by then.
	c.await("the end of all faults", func() bool {
		return c.witness.inFlight == 0 && c.witness.down == 0 && c.paired() &&
			!slices.ContainsFunc(c.machines(), func(m *machine) bool { return max(m.pausedUntil, m.diskFullUntil, m.diskStallUntil) > c.now })
	})
	return count
}
