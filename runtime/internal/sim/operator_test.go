package sim

import (
	"fmt"
	"io"
	"math/rand/v2"
	"runtime/debug"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/internal/vfstest"
	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/runtime/internal/node"
	"github.com/tandem-platform/tandem/runtime/internal/register"
)

// operated is a run in which an operator puts back old folders and registers,
// starts clones, wipes things, starts nodes in any order, and does what their logs advise.
//
// Its rule is that an acked write is served, or is still on some disk and has been
// reported. And outside the blind spots that the docs list, no node leads unforced without it.
type operated struct {
	*cluster
	spare   *machine // runs clones and strangers
	states  map[*machine]*glue.State
	writers []*writer
	audit   audit

	folderCopies  []folderCopy
	witnessCopies []register.Value
	shelf         []*vfstest.Disk // folders that have been moved away, and kept

	calm     bool                // no fault is disturbing the network, the witness or a disk
	cleanAt  map[*machine]uint64 // the witness's epoch when each was last stopped cleanly, in a calm
	mistakes int

	batches map[*vfstest.Disk]*lastBatch
}

// Faults that need no guard, since the audit excuses a write that is left on no disk.
var faultsBesideOperator = []string{"stop", "switchover", "snapshot", "pause", "one-way partition", "partition", "reset", "witness outage", "flaky witness", "stalled disk", "kill"}

func newOperated(seed uint64, trace io.Writer) *operated {
	w := &world{random: rand.New(rand.NewPCG(seed, 1)), trace: trace}
	c := &cluster{replicas: replicas{world: w, sync: w.chance(0.4)}}
	c.network = &network{world: w, hosts: map[string]*host{}, cuts: map[route]int{}, latency: oneOf(w, 50*time.Microsecond, 2*time.Millisecond), capacity: 64 << 10}
	c.witness = &witness{network: c.network}
	o := &operated{cluster: c, states: map[*machine]*glue.State{}, cleanAt: map[*machine]uint64{}, batches: map[*vfstest.Disk]*lastBatch{}}
	o.audit = newAudit(o)
	c.pair = [2]*machine{o.addNode("a", "b"), o.addNode("b", "a")}
	o.spare = o.addNode("c", "a")
	o.spare.held = true
	o.writers = []*writer{newWriter(o, "writer0"), newWriter(o, "writer1")}
	return o
}

func (o *operated) addNode(name, peer string) *machine {
	m := o.addMachine(name, o.witness, node.Config{Peer: peer, Sync: o.sync})
	m.config.Bind = func() glue.Binding {
		binding := ledger.NewKeeper().Bind()
		o.states[m] = binding.State
		return binding
	}
	m.config.Limits.OutboxMemoryBytes = 1 << 30 // nobody reads the channels
	m.config.Limits.OutboxBytes = 1 << 30
	m.onFatal = func(error) {} // the operator reads it later
	m.onStep = func() { o.audit.watch(m) }
	m.onSync = func(file string) { o.noteSync(m.disk, file) }
	return m
}

func (o *operated) machines() []*machine { return []*machine{o.pair[0], o.pair[1], o.spare} }

// RunOperator runs one seed with an operator who makes mistakes.
func RunOperator(seed uint64, trace io.Writer) (result Result, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
		}
	}()
	o := newOperated(seed, trace)
	o.startInAnyOrder()
	o.restoreService()
	for range 2 {
		result.Faults += o.runEpisode()
	}
	result.Faults += o.mistakes
	result.Orders = len(o.audit.acked)
	result.Fingerprint = o.fingerprint
	return result, o.failure
}

// runEpisode takes a healthy pair through some history, some mistakes, and the way back.
func (o *operated) runEpisode() (faults int) {
	o.calm = o.chance(0.6)
	clear(o.cleanAt)
	for range 2 + o.random.IntN(4) {
		o.runFor(o.about(80 * time.Millisecond))
		m := oneOf(o.world, o.pair[:]...)
		switch {
		case o.chance(0.5):
			o.takeCopies(m)
		case !o.calm && o.chance(0.6):
			o.strike(m)
			faults++
		case m.held:
			m.start()
		default:
			o.shutDown(m)
		}
	}
	o.runFor(o.about(150 * time.Millisecond))
	for range oneOf(o.world, 1, 1, 1, 2, 3) {
		mistake := oneOf(o.world, mistakes...)
		m := oneOf(o.world, o.pair[:]...)
		o.tracef("operator: %s, at %s", mistake.name, m.name)
		mistake.make(o, m)
		o.mistakes++
	}
	o.startInAnyOrder()
	o.witness.flakiness = 0
	o.restoreService()
	return faults
}

func (o *operated) strike(m *machine) {
	name := oneOf(o.world, faultsBesideOperator...)
	o.tracef("fault: %s, at %s", name, m.name)
	for _, fault := range faults {
		if fault.name == name {
			fault.strike(&o.replicas, m)
		}
	}
}

// shutDown leaves a machine down, by SIGTERM, kill -9 or its power switch.
func (o *operated) shutDown(m *machine) {
	m.held = true
	m.death = nil
	switch {
	case m.node == nil:
		m.kill() // it may be between two starts of one process
	case o.chance(0.6):
		o.stopCleanly(m)
	case o.chance(0.7):
		m.kill()
	default:
		o.audit.cutPower(m)
	}
}

func (o *operated) stopCleanly(m *machine) {
	o.tracef("operator: stops %s", m.name)
	epoch := o.witness.value.Epoch
	leavesTrace := o.calm && !o.audit.blind && (o.paired() || o.primary() == m && o.other(m).node == nil && !o.witness.value.HasBackup())
	m.ask(m.node.Stop)
	if !o.runUntil(3*time.Second, func() bool { return m.node == nil }) {
		m.kill()
	} else if leavesTrace {
		o.cleanAt[m] = epoch
	}
}

// startInAnyOrder starts whichever of the pair are down, together or far apart.
func (o *operated) startInAnyOrder() {
	first := oneOf(o.world, o.pair[:]...)
	first.start()
	o.runFor(o.about(oneOf(o.world, 10*time.Millisecond, 700*time.Millisecond)))
	if o.other(first).node == nil && o.chance(0.3) {
		o.followAdvice(first) // an impatient operator does not wait for the other
		o.runFor(o.about(700 * time.Millisecond))
	}
	o.other(first).start()
}

// restoreService follows the logs' advice until the pair serves again, and audits the outcome.
func (o *operated) restoreService() {
	o.runFor(o.about(300 * time.Millisecond))
	healthy := func() bool {
		if !o.paired() || o.witness.inFlight > 0 || o.witness.down > 0 {
			return false
		}
		primary := o.primary().status()
		v := o.witness.value // the nodes may not yet have seen that it has been put back
		return v.Cluster == primary.Cluster && v.Epoch == primary.Epoch &&
			primary.WitnessTrouble == "" && o.other(o.primary()).status().WitnessTrouble == ""
	}
	if !o.spare.held || o.spare.node != nil {
		o.retireSpare()
	}
	const attempts = 40
	for attempt := 0; !o.runUntil(1500*time.Millisecond, healthy) && o.failure == nil; attempt++ {
		if attempt == attempts {
			o.failf("the advice does not lead back to a pair\n%s", o.describe())
		}
		o.followAdvice(oneOf(o.world, o.pair[:]...))
	}
	served := len(o.audit.acked)
	if !o.runUntil(recoveryLimit, func() bool { return len(o.audit.acked) > served && healthy() }) {
		o.failf("the pair does not serve\n%s", o.describe())
	}
	if o.failure == nil {
		o.audit.conclude(o.primary())
	}
	for _, m := range o.pair {
		m.config.Bootstrap = false
	}
}

func (o *operated) retireSpare() {
	o.tracef("operator: stops the spare, and keeps its folder")
	o.spare.held = true
	o.audit.excusing(o.spare.kill)
	o.shelve(o.spare)
}

// shelve moves a stopped machine's folder elsewhere, and leaves it an empty one.
func (o *operated) shelve(m *machine) {
	o.shelf = append(o.shelf, m.disk)
	m.newDisk()
	m.config.Force = 0
}

func (o *operated) describe() (text string) {
	for _, m := range o.pair {
		status := m.status()
		text += fmt.Sprintf("%s: %s in epoch %d at record %d; waits for %q; exited with %v\n", m.name, status.Role, status.Epoch, status.Record, status.WaitsFor, m.exited)
	}
	return text
}
