package backpressure

import (
	"maps"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/env"
)

// Gate is the backpressure of one leadership.
type Gate struct {
	env    *env.Env
	engine *engine.Engine

	all    wait
	reason string // why all work has long been held, or ""

	timers, posts  Feed
	timersDue      time.Time                         // of the timer that is held
	held, heldLast int                               // how many senders are held in this batch, and were in the last
	heldUntil      time.Duration                     // until when a sender counts as held, though a batch may not reach it
	subscribedAt   map[*engine.Channel]time.Duration // when a full channel was last seen to have a subscriber

	shown    map[string]time.Duration // each reason, and until when to report it
	full     string                   // a channel that is past its limit in memory
	reportAt time.Duration
}

// NewGate returns a Gate that holds nothing.
func NewGate(e *env.Env, app *engine.Engine) *Gate {
	return &Gate{env: e, engine: app, subscribedAt: map[*engine.Channel]time.Duration{}, shown: map[string]time.Duration{}}
}

// BeginStep is told what holds all work in this step, or "".
func (g *Gate) BeginStep(obstacle string) {
	g.reason = ""
	if obstacle == "" {
		g.all = wait{}
	} else if g.all.lasts(g.env.Now()) {
		g.reason = obstacle
		g.show(obstacle, waitShown)
	}
	if g.held > 0 || obstacle != "" && g.env.Now() < g.heldUntil {
		g.heldUntil = g.env.Now() + reportAfter
	}
	g.heldLast = g.held
	g.held = 0
	g.findFullOutbox()
}

// Refused notes that a call has been turned away for want of room.
func (g *Gate) Refused(reason string) { g.show(reason, refusalShown) }

func (g *Gate) show(reason string, duration time.Duration) {
	g.shown[reason] = max(g.shown[reason], g.env.Now()+duration)
}

// Reasons returns what has lately held or refused work, in order.
func (g *Gate) Reasons() []string {
	maps.DeleteFunc(g.shown, func(_ string, until time.Duration) bool { return g.env.Now() > until })
	return slices.Sorted(maps.Keys(g.shown))
}

// ReasonFor returns what to tell a client that has long been held, or "".
func (g *Gate) ReasonFor(f *Feed) string {
	if g.reason == "" && f.wait.waiting && f.wait.lasts(g.env.Now()) {
		return f.reason
	}
	return g.reason
}

// FullOutbox returns the name of a channel that is past its limit in memory, or "".
func (g *Gate) FullOutbox() string { return g.full }

// findFullOutbox also logs such a channel now and then.
func (g *Gate) findFullOutbox() {
	e := g.env
	var worst *engine.Channel
	for _, c := range g.engine.Channels.All() {
		if c.Blocks(engine.OwnLimit) || worst == nil && c.Blocks(engine.MemoryLimit) {
			worst = c
		}
	}
	if worst == nil {
		g.full = ""
		g.reportAt = e.Now() + env.FirstReport
		return
	}
	g.full = worst.Name
	if e.Now() < g.reportAt {
		return
	}
	g.reportAt = e.Now() + env.ReportInterval
	if worst.Blocks(engine.OwnLimit) {
		e.Log.Error("an outbox is full: nothing that would add to it is taken until its channel is read", "channel", g.full, "limit_bytes", e.Limits.OutboxBytes)
	} else {
		e.Log.Warn("an outbox has outgrown memory: senders that would add to it wait until its channel is read", "channel", g.full, "limit_bytes", e.Limits.OutboxMemoryBytes)
	}
}
