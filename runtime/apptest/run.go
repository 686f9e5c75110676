package apptest

import (
	"errors"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
)

// runUntil does all the app's own work that falls due up to a time, and leaves the clock there.
func (c *cluster) runUntil(end time.Time) {
	const maxHandlers = 2_000_000
	for ran := uint64(0); ; {
		p, due := c.nextDue()
		if p == nil || due.After(end) {
			c.now = end
			return
		}
		if ran > maxHandlers {
			c.must(errors.New("two million timers, effects or messages to the app itself have run in one step; does one keep leading to another?"))
		}
		if due.After(c.now) {
			c.now = due
		}
		ran += p.runOwnWork()
	}
}

// nextDue returns the shard whose own work is due first, or nil if none has any.
func (c *cluster) nextDue() (first *pair, earliest time.Time) {
	for _, p := range c.pairs {
		consider := func(due time.Time, pending bool) {
			if pending && (first == nil || due.Before(earliest)) {
				first = p
				earliest = due
			}
		}
		posts, _ := p.primary.Self.Backlog()
		consider(c.now, posts > 0 || p.primary.Migrations.HasWork())
		consider(p.primary.Timers.Next())
		consider(p.primary.Waiters.NextDeadline())
		if p.primary.Effects.Len() > 0 {
			consider(p.effects.Next())
		}
	}
	return first, earliest
}

// runOwnWork runs one batch, and returns about how many handlers and attempts that has run.
func (p *pair) runOwnWork() uint64 {
	e := p.primary
	before := e.Counters.Timers + e.Counters.Processed
	e.Begin(p.epoch, p.now)
	e.Migrations.Run()
	e.Self.Run()
	e.Timers.Fire(engine.NoLimit)
	e.Waiters.Expire()
	p.effects.Advance()
	p.replicate()
	p.effects.Release(e.Last().Seq)
	p.sendToShards()
	return max(e.Counters.Timers+e.Counters.Processed-before, 1)
}

func (p *pair) sendToShards() {
	remote := p.primary.Self.Remote
	if remote.Unacked() == 0 {
		return
	}
	for m := range remote.Waiting() {
		to := p.pairs[p.primary.Self.OwnerOf(m)]
		to.posted++
		batch := frame.Batch{First: engine.Position{Epoch: 1, Seq: to.posted}, Packed: frame.Pack(nil, m.Type, m.Payload)}
		to.primary.Begin(to.epoch, p.now)
		to.primary.Process(sender+"/"+builtin.RemoteChannel, to.primary.Self.Remote, &batch, engine.NoLimit)
		to.replicate()
		remote.Ack(m.Position)
	}
	p.replicate()
}
