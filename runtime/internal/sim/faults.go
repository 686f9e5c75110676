package sim

import (
	"maps"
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
func (c *cluster) mayCrash(m *machine) bool {
	if v := c.witness.value; c.guard.survivor != nil && (v.Epoch > c.guard.epoch && !v.HasBackup() || c.paired()) {
		c.guard.survivor = nil
	}
	return c.guard.survivor != m
}

// mayLose reports whether m may lose what is on its disk, and if so protects its peer.
func (c *cluster) mayLose(m *machine) bool {
	other := c.other(m)
	if !c.mayCrash(m) || other.death != nil || other.failingSyncs > 0 || other.diskFullUntil > c.now || other.status().Storage.Damaged > 0 || c.witness.value.HasBackup() && !c.named(other) {
		return false
	}
	c.guard = guard{other, c.witness.value.Epoch}
	return true
}

func (c *cluster) duration() time.Duration {
	return min(c.about(oneOf(c.world, 100*time.Millisecond, 900*time.Millisecond)), 4*time.Second)
}

// A fault strikes a machine, if it may.
var faults = []struct {
	name   string
	strike func(*cluster, *machine)
}{
	{"kill", func(c *cluster, m *machine) { c.soon(m, func() { c.kill(m) }) }},
	{"kill both", func(c *cluster, _ *machine) { c.kill(c.pair[0]); c.kill(c.pair[1]) }},
	{"power cut", func(c *cluster, m *machine) { c.soon(m, func() { c.cutPower(m) }) }},
	{"power cut on both", (*cluster).cutAllPower},
	{"wipe", func(c *cluster, m *machine) { c.damage(m, m.newDisk) }},
	{"flipped bit", func(c *cluster, m *machine) { c.damage(m, m.flipBit) }},
	{"lost segment", func(c *cluster, m *machine) { c.damage(m, m.loseSegment) }},
	{"stop", func(_ *cluster, m *machine) { m.ask(func() { m.node.Stop() }) }},
	{"switchover", func(_ *cluster, m *machine) { m.ask(func() { m.node.Switchover(func(error) {}) }) }},
	{"snapshot", func(_ *cluster, m *machine) { m.ask(func() { _ = m.node.RequestSnapshot() }) }},
	{"pause", func(c *cluster, m *machine) { m.pausedUntil = c.now + c.duration() }},
	{"one-way partition", func(c *cluster, m *machine) { c.cut(c.duration(), route{m.name, c.other(m).name}) }},
	{"partition", (*cluster).partition},
	{"reset", (*cluster).resetConnection},
	{"witness outage", func(c *cluster, _ *machine) { c.stopWitness(c.duration()) }},
	{"flaky witness", func(c *cluster, _ *machine) { c.witness.flakiness = oneOf(c.world, 0, 0.1, 0.4) }},
	{"stalled disk", func(c *cluster, m *machine) { m.diskStallUntil = c.now + c.duration() }},
	{"full disk", func(c *cluster, m *machine) {
		if c.mayCrash(m) {
			m.diskFullUntil = c.now + c.duration()
		}
	}},
	{"failed fsync", func(c *cluster, m *machine) {
		if c.mayCrash(m) {
			m.failingSyncs = 1 + c.random.IntN(2)
		}
	}},
	{"stalled observer", func(c *cluster, _ *machine) { oneOf(c.world, c.observers...).stalledUntil = c.now + c.duration() }},
	{"clock step", func(c *cluster, m *machine) { m.wallOffset += oneOf(c.world, time.Hour, -time.Hour) }},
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
		fault.strike(c, m)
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

// soon strikes now, or in the middle of one of the machine's next disk operations.
func (c *cluster) soon(m *machine, strike func()) {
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

func (c *cluster) kill(m *machine) {
	if c.mayCrash(m) {
		m.kill()
	}
}

func (c *cluster) cutPower(m *machine) {
	if m == c.downstream || c.sync && c.mayCrash(m) || c.mayLose(m) {
		m.cutPower()
	}
}

func (c *cluster) cutAllPower(*machine) {
	if c.sync && c.mayCrash(c.pair[0]) && c.mayCrash(c.pair[1]) {
		c.pair[0].cutPower()
		c.pair[1].cutPower()
	}
}

// damage ruins a disk of which the other node has a whole copy.
func (c *cluster) damage(m *machine, ruin func()) {
	if m != c.downstream && c.paired() && c.witness.inFlight == 0 && c.mayLose(m) {
		m.kill()
		ruin()
	}
}

func (m *machine) flipBit() {
	sizes := m.disk.Files()
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(sizes)), func(name string) bool {
		return !strings.Contains(name, "journal") || sizes[name] == 0
	})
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

func (c *cluster) cut(duration time.Duration, routes ...route) {
	for _, r := range routes {
		c.network.cuts[r]++
		c.after(duration, func() { c.network.cuts[r]-- })
	}
}

// partition cuts a machine off from some of the others, in either or both directions.
func (c *cluster) partition(m *machine) {
	duration, share := c.duration(), oneOf(c.world, 0.4, 1)
	for _, name := range append(slices.Sorted(maps.Keys(c.network.hosts)), witnessHost) {
		for _, r := range []route{{m.name, name}, {name, m.name}} {
			if c.chance(share) {
				c.cut(duration, r)
			}
		}
	}
}

func (c *cluster) resetConnection(m *machine) {
	if len(m.host.conns) > 0 {
		oneOf(c.world, m.host.conns...).reset()
	}
}

func (c *cluster) stopWitness(duration time.Duration) {
	c.witness.down++
	c.after(duration, func() { c.witness.down-- })
}
