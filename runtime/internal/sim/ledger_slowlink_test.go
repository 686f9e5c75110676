package sim

import (
	"slices"
	"time"
)

// limitLink limits the link between the pair's nodes to so many bytes a second each way. Zero lifts the limit.
func (c *cluster) limitLink(rate int) {
	c.tracef("the pair's link is limited to %d bytes a second", rate)
	c.network.rates = map[route]int{{"a", "b"}: rate, {"b", "a"}: rate}
}

// breakLink resets the connections between the pair's nodes, or silences them for a time.
func (c *cluster) breakLink(silence time.Duration) {
	c.tracef("the pair's link is cut for %v", silence)
	if silence > 0 {
		c.cut(silence, route{"a", "b"}, route{"b", "a"})
		return
	}
	for _, m := range c.pair {
		for _, conn := range slices.Clone(m.host.conns) {
			if conn.remote == c.other(m).name {
				conn.reset()
			}
		}
	}
}

// transferSlowly wipes the backup, and demands that it pairs again over a slow link that is cut a few times.
func (c *cluster) transferSlowly() {
	backup := c.other(c.primary())
	c.limitLink(oneOf(c.world, 10<<10, 30<<10, 200<<10))
	backup.kill()
	backup.newDisk()
	c.tracef("%s: wiped", backup.name)
	for range c.random.IntN(4) {
		if c.chance(0.5) {
			c.runFor(c.about(500 * time.Millisecond))
		} else {
			c.runUntil(5*time.Second, func() bool { return backup.status().Storage.UncopiedBytes > 0 && !backup.status().Snapshotting })
		}
		if !c.witness.value.HasBackup() && c.witness.inFlight == 0 && c.chance(0.5) {
			oneOf(c.world, backup.kill, backup.cutPower)()
		} else {
			c.breakLink(oneOf(c.world, 0, c.duration()))
		}
	}
	c.awaitSlowly("pairing over a slow link", c.paired)
	if c.interval == 0 && !backup.hasSegments(c.expectedLines()) {
		c.failf("%s is in sync without all its segments", backup.name)
	}
	c.limitLink(0)
}

// awaitSlowly is await for something that a slow link may have put minutes of records ahead of.
func (c *cluster) awaitSlowly(what string, done func() bool) {
	c.runUntil(4*recoveryLimit, done)
	c.await(what, done)
}
