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
	if stable := min(n.replica.Stable(), n.disk.written); j != a.journal || stable > a.noted {
		*a = announcement{journal: j, noted: stable, notedAt: n.now, made: stable == 0 || n.config.Peer == ""}
		j.NoteStable(stable)
	}
	if !a.made && n.now >= a.notedAt+announceDelay && !n.snapshots.lane.busy {
		a.made = true
		n.snapshots.lane.start(j.Announce, func(error) {}) // if it fails, readers say what they leave out
	}
}
