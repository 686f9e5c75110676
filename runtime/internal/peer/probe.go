package peer

import (
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/link"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

// A node that takes a connection and says nothing may be paused, or loading its state.
const originalTimeouts = 10

// Prober asks other nodes what they hold. A folder that last ran at another address
// asks there before it does anything else. A leader with no backup asks its peer
// now and then, so that two nodes which cannot be a pair say so.
type Prober struct {
	env     *env.Env
	replica *replica.Replica
	network link.Network
	peer    string

	link    *link.Link // nil between probes
	askedAt time.Duration
}

// NewProber returns a Prober for a node whose peer has an address, or "".
func NewProber(e *env.Env, r *replica.Replica, network link.Network, peer string) *Prober {
	return &Prober{env: e, replica: r, network: network, peer: peer}
}

// Advance starts a probe if one is due, or reads the answer to the one under way.
func (p *Prober) Advance() {
	switch {
	case p.link != nil:
		p.read()
	case p.replica.SeeksOriginal():
		p.ask(p.replica.Folder().Address)
	case p.replica.Leading() && !p.replica.Linked() && p.peer != "" && p.env.Since(p.askedAt) > replica.ProbeInterval:
		p.ask(p.peer)
	}
}

func (p *Prober) ask(address string) {
	p.link = link.New(p.env, p.network.Dial(address))
	p.link.Out = join{Holdings: p.replica.Holdings()}.appendTo(nil)
	p.askedAt = p.env.Now()
	p.env.WakeNow()
}

func (p *Prober) read() {
	seeksOriginal := p.replica.SeeksOriginal()
	p.link.Flush()
	timeout := p.env.Limits.Timeout
	if connected := p.link.Backlog() == 0; connected && seeksOriginal {
		timeout *= originalTimeouts
	}
	b, err := p.link.Next()
	if b == nil && err == nil && p.env.Since(p.askedAt) <= timeout {
		return
	}
	var theirs replica.Holdings
	if b != nil {
		theirs, err = parseDecline(b)
	}
	switch answered := b != nil && err == nil; {
	case seeksOriginal && answered:
		p.replica.OriginalAnswered(theirs)
	case seeksOriginal:
		p.replica.OriginalAbsent()
	case answered && p.replica.Leading():
		p.replica.Leader().Probed(theirs)
	}
	p.HangUp()
	p.env.WakeNow()
}

// HangUp gives up the probe under way, if there is one.
func (p *Prober) HangUp() {
	if p.link != nil {
		p.link.Close()
		p.link = nil
	}
}
