package node

import (
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

// A node that takes a connection and says nothing may be paused, or loading its state.
const originalTimeouts = 10

// probe asks another node what it holds. A folder that last ran at another address
// asks there before it does anything else. A primary with no backup asks its peer
// now and then, so that two nodes which cannot be a pair say so.
type probe struct {
	link *link
	at   time.Duration
}

func (n *Node) advanceProbe() {
	p := &n.probe
	switch {
	case p.link != nil:
		n.readProbe()
	case n.replica.SeeksOriginal():
		n.startProbe(n.replica.Folder().Address)
	case n.leading && n.feed == nil && n.config.Peer != "" && n.now-p.at > replica.ProbeInterval:
		n.startProbe(n.config.Peer)
	}
}

func (n *Node) startProbe(address string) {
	n.probe = probe{link: newLink(n.world.Network.Dial(address), n.now), at: n.now}
	n.probe.link.out = join{Holdings: n.replica.Holdings()}.appendTo(nil)
	n.wait = 0
}

func (n *Node) readProbe() {
	p, seeksOriginal := &n.probe, n.replica.SeeksOriginal()
	p.link.flush(n.now)
	timeout := n.limits.Timeout
	if connected := p.link.backlog() == 0; connected && seeksOriginal {
		timeout *= originalTimeouts
	}
	b, err := p.link.next(n.now)
	if b == nil && err == nil && n.now-p.at <= timeout {
		return
	}
	var theirs replica.Holdings
	if b != nil {
		theirs, err = parseDecline(b)
	}
	switch answered := b != nil && err == nil; {
	case seeksOriginal && answered:
		n.replica.OriginalAnswered(theirs)
	case seeksOriginal:
		n.replica.OriginalAbsent()
	case answered:
		n.replica.Probed(theirs)
	}
	p.close()
	n.wait = 0
}

func (p *probe) close() {
	if p.link != nil {
		p.link.close()
		p.link = nil
	}
}
