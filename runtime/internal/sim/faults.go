package sim

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// guard keeps faults within what is promised. A pair survives the loss of one
// machine's disk, but not if the other node dies before it has taken over.
type guard struct {
	survivor *machine
	epoch    uint64 // when the other was lost
}

// mayCrash reports whether m may lose what it has only in memory.
func (c *replicas) mayCrash(m *machine) bool {
	if v := c.witness.value; c.guard.survivor != nil && (v.Epoch > c.guard.epoch && !v.HasBackup() || c.paired()) {
		c.guard.survivor = nil
	}
	return c.guard.survivor != m
}

// mayLose reports whether m may lose what is on its disk, and if so protects its peer.
func (c *replicas) mayLose(m *machine) bool {
	other := c.other(m)
	if !c.mayCrash(m) || other.death != nil || other.failingSyncs > 0 || other.diskFullUntil > c.now || other.status().Storage.Damaged > 0 || c.witness.value.HasBackup() && !c.named(other) {
		return false
	}
	c.guard = guard{other, c.witness.value.Epoch}
	return true
}

func (c *replicas) duration() time.Duration {
	return min(c.about(oneOf(c.world, 100*time.Millisecond, 900*time.Millisecond)), 4*time.Second)
}

// fault strikes a machine, if it may.
type fault struct {
	name   string
	strike func(*replicas, *machine)
}

var faults = []fault{
	{"kill", func(c *replicas, m *machine) { c.soon(m, func() { c.kill(m) }) }},
	{"kill both", func(c *replicas, _ *machine) { c.kill(c.pair[0]); c.kill(c.pair[1]) }},
	{"power cut", func(c *replicas, m *machine) { c.soon(m, func() { c.cutPower(m) }) }},
	{"power cut on both", (*replicas).cutAllPower},
	{"wipe", func(c *replicas, m *machine) { c.damage(m, m.newDisk) }},
	{"flipped bit", func(c *replicas, m *machine) { c.damage(m, m.flipBit) }},
	{"lost segment", func(c *replicas, m *machine) { c.damage(m, m.loseSegment) }},
	{"stop", func(_ *replicas, m *machine) { m.ask(func() { m.node.Stop() }) }},
	{"switchover", func(_ *replicas, m *machine) { m.ask(func() { m.node.Switchover(func(error) {}) }) }},
	{"snapshot", func(_ *replicas, m *machine) { m.ask(func() { _ = m.node.RequestSnapshot() }) }},
	{"pause", func(c *replicas, m *machine) { m.pausedUntil = c.now + c.duration() }},
	{"one-way partition", func(c *replicas, m *machine) { c.cut(c.duration(), route{m.name, c.other(m).name}) }},
	{"partition", (*replicas).partition},
	{"reset", (*replicas).resetConnection},
	{"witness outage", func(c *replicas, _ *machine) { c.stopWitness(c.duration()) }},
	{"flaky witness", func(c *replicas, _ *machine) { c.witness.flakiness = oneOf(c.world, 0, 0.1, 0.4) }},
	{"stalled disk", func(c *replicas, m *machine) { m.diskStallUntil = c.now + c.duration() }},
	{"full disk", func(c *replicas, m *machine) {
		if c.mayCrash(m) {
			m.diskFullUntil = c.now + c.duration()
		}
	}},
	{"failed fsync", func(c *replicas, m *machine) {
		if c.mayCrash(m) {
			m.failingSyncs = 1 + c.random.IntN(2)
		}
	}},
	{"stalled observer", func(c *replicas, _ *machine) { oneOf(c.world, c.observers...).stalledUntil = c.now + c.duration() }},
	{"clock step", func(c *replicas, m *machine) { m.wallOffset += oneOf(c.world, time.Hour, -time.Hour) }},
}

// soon strikes now, or in the middle of one of the machine's next disk operations.
func (c *replicas) soon(m *machine, strike func()) {
	if c.chance(0.5) {
		strike()
	} else if c.mayCrash(m) {
		m.fuse, m.death = 1+c.random.IntN(12), func() {
			life := m.life
			if strike(); m.life == life {
				m.kill()
			}
		}
	}
}

func (c *replicas) kill(m *machine) {
	if c.mayCrash(m) {
		m.kill()
	}
}

func (c *replicas) cutPower(m *machine) {
	if m == c.downstream || c.sync && c.mayCrash(m) || c.mayLose(m) {
		m.cutPower()
	}
}

func (c *replicas) cutAllPower(*machine) {
	if c.sync && c.mayCrash(c.pair[0]) && c.mayCrash(c.pair[1]) {
		c.pair[0].cutPower()
		c.pair[1].cutPower()
	}
}

// damage ruins a disk of which the other node has a whole copy.
func (c *replicas) damage(m *machine, ruin func()) {
	if m != c.downstream && c.paired() && c.witness.inFlight == 0 && c.mayLose(m) {
		m.kill()
		ruin()
	}
}

func (m *machine) flipBit() {
	sizes := m.disk.Files()
	names := m.files(func(name string) bool { return strings.Contains(name, "journal") })
	// Damage to what was synced moments before a power cut cannot be told from a
	// torn write, and is not promised to be. This damage comes with age.
	for _, name := range names {
		if strings.HasSuffix(name, "marks") {
			m.disk.WriteBack(name)
		}
	}
	name := oneOf(m.world, names...)
	m.flipped = true
	m.disk.FlipBit(name, m.random.IntN(sizes[name]))
}

// ask gives an operator's order to a node that can hear it.
func (m *machine) ask(order func()) {
	if m.node != nil && m.now >= m.pausedUntil {
		order()
		m.wake()
	}
}

func (c *replicas) cut(duration time.Duration, routes ...route) {
	for _, r := range routes {
		c.network.cuts[r]++
		c.after(duration, func() { c.network.cuts[r]-- })
	}
}

// partition cuts a machine off from some of the others, in either or both directions.
func (c *replicas) partition(m *machine) {
	duration, share := c.duration(), oneOf(c.world, 0.4, 1)
	for _, name := range append(slices.Sorted(maps.Keys(c.network.hosts)), witnessHost) {
		for _, r := range []route{{m.name, name}, {name, m.name}} {
			if c.chance(share) {
				c.cut(duration, r)
			}
		}
	}
}

func (c *replicas) resetConnection(m *machine) {
	if len(m.host.conns) > 0 {
		oneOf(c.world, m.host.conns...).reset()
	}
}

func (c *replicas) stopWitness(duration time.Duration) {
	c.witness.down++
	c.after(duration, func() { c.witness.down-- })
}

func (m *machine) loseSegment() {
	names := m.segmentFiles()
	if len(names) > 0 {
		name := oneOf(m.world, names...)
		m.tracef("%s: loses %s: %v", m.name, name, errors.Join(m.disk.Remove(name), m.disk.SyncDir(filepath.Dir(name))))
	}
}

func (m *machine) files(wanted func(name string) bool) []string {
	sizes := m.disk.Files()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(sizes)), func(name string) bool { return sizes[name] == 0 || !wanted(name) })
}

func (m *machine) segmentFiles() []string {
	return m.files(func(name string) bool { return strings.HasSuffix(name, ".seg") })
}
