package node

import (
	"time"

	"github.com/tandem-platform/tandem/journal"
)

// Records that come closer together than this carry the stable mark themselves.
const announceDelay = 20 * time.Millisecond

// The marks are fsynced within this time of changing. Until they are, a power cut
// could make damage to the very last records look like a torn tail.
const marksSyncInterval = time.Second

// announcement is what readers of the folder have been told is stable.
type announcement struct {
	journal *journal.Journal
	known   uint64 // to be stable; the replica forgets that with its role
	noted   uint64
	notedAt time.Duration
	made    bool

	durable   [2]uint64 // the synced and stable marks, as last fsynced
	durableAt time.Duration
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
	if marks := [2]uint64{n.disk.synced, a.noted}; marks != a.durable && n.now >= a.durableAt+marksSyncInterval && !n.snapshots.lane.busy {
		a.durable = marks
		a.durableAt = n.now
		n.snapshots.lane.start(j.SyncMarks, func(error) {}) // if it fails, they only claim less
	}
}
