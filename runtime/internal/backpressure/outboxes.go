package backpressure

import (
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/engine"
)

// A channel's reader may be waiting for the very work that the channel would hold. So:
//
//   - Senders wait once the outbox outgrows memory. While it has a subscriber, they are only slowed to a trickle.
//   - Other apps wait once it is full. Apps that feed each other in a cycle can then drain each other.
//   - Calls never wait, and are refused once it is full. Package engine gives them that limit.
//   - Timers wait once it is full, or whenever senders do. Otherwise they would report a sender as silent for its wait.

// The trickle takes this long to add as much again as fits in memory.
const trickleTime = 64 * time.Second

// Feed is a stream of work that runs in order: one sender's, another app's, or the timers.
type Feed struct {
	IsApp   bool
	IsShard bool // of this app

	blocker *engine.Channel // to which its next message would add
	reason  string
	wait    wait

	trickling   *engine.Channel // whose limit it is passing in the run under way
	bytesBefore int64
	trickleAt   time.Duration
}

// NoteSubscriber is told of each channel that has a subscriber, at each step.
func (g *Gate) NoteSubscriber(c *engine.Channel) {
	if c.Blocks(engine.MemoryLimit) {
		g.subscribedAt[c] = g.env.Now()
	}
}

// Admit returns whether a sender's next messages may run, and how far they may fill an outbox. If they may, Ran must follow.
func (g *Gate) Admit(f *Feed) (limit engine.Limit, admitted bool) {
	limit = engine.MemoryLimit
	if f.IsApp {
		limit = engine.DiskLimit
	} else if f.IsShard {
		limit = engine.OwnLimit
	}
	if !g.holds(f, limit) {
		return limit, true
	}
	g.held++
	c := f.blocker
	subscribedAt, wasSubscribed := g.subscribedAt[c]
	if c.Blocks(engine.DiskLimit) || !wasSubscribed || subscribedAt != g.env.Now() || g.env.Now() < f.trickleAt {
		return limit, false
	}
	g.held--
	f.trickling = c
	f.bytesBefore = c.Outbox.Bytes()
	return engine.DiskLimit, true
}

// holds reports whether the channel that last stopped a feed still would.
func (g *Gate) holds(f *Feed, limit engine.Limit) bool {
	if f.blocker == nil {
		return false
	}
	if !f.blocker.Blocks(limit) {
		f.wait = wait{}
		return false
	}
	if f.wait.lasts(g.env.Now()) {
		g.show(f.reason, waitShown)
	}
	return true
}

// Ran is told at which channel, if any, a feed's messages stopped.
func (g *Gate) Ran(f *Feed, blocker *engine.Channel) {
	switch c := f.trickling; {
	case c != nil:
		share := float64(c.Outbox.Bytes()-f.bytesBefore) / float64(g.env.Limits.OutboxMemoryBytes)
		f.trickleAt = max(f.trickleAt, g.env.Now()-waitShown) + time.Duration(share*float64(trickleTime))*time.Duration(max(g.heldLast, 1))
		f.trickling = nil
	case blocker == nil:
		f.wait = wait{}
	}
	f.blocker = blocker
	if blocker != nil {
		f.reason = blocker.Reason()
	}
}

// FireTimers runs the timers that are due, unless the first of them is held.
func (g *Gate) FireTimers() {
	limit := engine.DiskLimit
	if g.env.Now() < g.heldUntil {
		limit = engine.MemoryLimit
	}
	due, _ := g.engine.Timers.Next()
	if due.Equal(g.timersDue) && g.holds(&g.timers, limit) {
		return
	}
	g.Ran(&g.timers, g.engine.Timers.Fire(limit))
	g.timersDue, _ = g.engine.Timers.Next()
}

// RunPosts runs the app's messages to its own shard, unless the first of them is held.
func (g *Gate) RunPosts() {
	if !g.holds(&g.posts, engine.OwnLimit) {
		g.Ran(&g.posts, g.engine.Self.Run())
	}
}

// HoldsTimers reports whether the first timer is due, and waits for a channel.
func (g *Gate) HoldsTimers() bool { return g.timers.blocker != nil }
