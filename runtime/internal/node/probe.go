package node

import (
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

const probeInterval = 5 * time.Second

// probe is how a primary with no backup tells its peer that it leads. Nothing
// depends on it. It is there so that two nodes that were given different
// witnesses, and both lead, say so.
type probe struct {
	link *link
	at   time.Duration
}

func (n *Node) probePeer() {
	p := &n.probe
	if p.link != nil {
		p.link.flush(n.now)
		if _, err := p.link.next(n.now); err != nil || n.now-p.at > n.limits.Timeout {
			p.close()
		}
	} else if n.leading && n.feed == nil && n.config.Peer != "" && n.now-p.at > probeInterval {
		p.link, p.at = newLink(n.world.Network.Dial(n.config.Peer), n.now), n.now
		p.link.out = join{Offer: n.replica.Offer(), probe: true}.appendTo(nil)
	}
}

func (p *probe) close() {
	if p.link != nil {
		p.link.close()
		p.link = nil
	}
}

func (n *Node) probed(theirs replica.Offer) {
	if mine := n.replica.Folder(); n.leading && theirs.Origin != mine.Origin {
		n.log.Error("the peer leads too, under another register: these nodes are not a pair; give both the same --witness and --pair",
			"cluster", mine.Cluster, "its_cluster", theirs.Cluster)
	}
}
