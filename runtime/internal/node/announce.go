package node

import (
	"time"

	"github.com/tandem-platform/tandem/journal"
)

// Records that come closer together than this carry the stable mark themselves.
const announceDelay = 20 * time.Millisecond

// announcement is what readers of the folder have been told is stable.
type announcement struct {
	journal *journal.Journal
	known   uint64 // to be stable; the replica forgets that with its role
	noted   uint64
	notedAt time.Duration
	made    bool
}

// announceStable lets readers see the last records of a node that has gone quiet.
func (n *Node) announceStable() {
	a, j := &n.snapshots.announcement, n.disk.journal
	if j == nil {
		return
	}
	if j != a.journal {
		*a = announcement{journal: j, made: true}
	}
	a.known = max(a.known, min(n.replica.Stable(), n.disk.queued))
	if stable := min(a.known, n.disk.written); stable > a.noted {
		a.noted, a.notedAt, a.made = stable, n.now, n.config.Peer == ""
		j.NoteStable(stable)
	}
	if !a.made && n.now >= a.notedAt+announceDelay && !n.snapshots.lane.busy {
		a.made = true
		n.snapshots.lane.start(j.Announce, func(error) {}) // if it fails, readers say what they leave out
	}
}
