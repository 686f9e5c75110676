package node

import "time"

// sources are where a primary's work comes from, in their usual order. Timers go first, so that a
// message never overtakes a deadline. The next two take up at once what those have led to, and a migration takes the room that is left.
var sources = [...]func(*primary){(*primary).fireTimers, (*primary).takeClients, (*primary).runPosts, (*primary).runEffects, (*primary).migrate}

// takeWork fills the batch under way. If one source takes all the room, the next batch starts with the source after it.
func (p *primary) takeWork() {
	e := p.node.engine
	first := p.firstSource
	p.firstSource = 0
	for i := 0; i < len(sources) && e.HasRoom(); i++ {
		at := (first + i) % len(sources)
		sources[at](p)
		if !e.HasRoom() {
			p.firstSource = at + 1
		}
	}
	p.runPosts()
	p.service.HoldAnswers()
	p.wakeForWork()
}

func (p *primary) fireTimers() {
	if p.service.Admits() {
		p.gate.FireTimers()
		p.node.engine.Waiters.Expire()
	}
}

func (p *primary) takeClients() { p.service.Take() }

func (p *primary) runPosts() {
	if e := p.node.engine; e.Self.HasLocal() && e.Shard.Draining() {
		p.gate.RunPosts()
	}
}

func (p *primary) runEffects() {
	if p.service.Admits() {
		p.effects.Advance()
	}
}

func (p *primary) migrate() {
	if migrations := &p.node.engine.Migrations; migrations.HasWork() && p.service.Admits() {
		migrations.Run()
	}
}

func (p *primary) wakeForWork() {
	n := p.node
	if !n.engine.HasRoom() {
		n.env.WakeNow()
	}
	if !p.service.Admits() {
		return
	}
	wakeBy := func(due time.Time, pending bool) {
		if pending {
			n.env.WakeBy(n.env.Now() + min(due.Sub(n.engine.Now()), n.env.Wait()))
		}
	}
	if !p.gate.HoldsTimers() {
		wakeBy(n.engine.Timers.Next())
	}
	wakeBy(n.engine.Waiters.NextDeadline())
	wakeBy(p.effects.Next())
}
