package storage

import (
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/env"
)

// Records that come closer together than this carry the stable mark themselves.
const announceDelay = 20 * time.Millisecond

// The marks are fsynced once they have stood still for this long. Until then, a power cut could make damage to the
// very last records look like a torn tail. A busy journal needs no such fsync, since its sync points do that job.
const marksSyncDelay = 500 * time.Millisecond

// announcer tells readers of the folder what is stable, so that they see the last records of a quiet node.
type announcer struct {
	env     *env.Env
	writer  *Writer
	worker  *env.Worker // shared with the snapshots
	hasPeer bool
	announced
}

// announced is what one journal has been told.
type announced struct {
	journal *journal.Journal
	known   uint64 // to be stable; the replica forgets that with its role
	noted   uint64
	notedAt time.Duration
	written bool // the marks file has what is noted

	marks   [2]uint64 // the synced and stable marks
	movedAt time.Duration
	durable bool
}

func (a *announcer) advance(stable uint64) {
	j := a.writer.journal
	if j == nil {
		return
	}
	if j != a.journal {
		a.announced = announced{journal: j, written: true}
	}
	a.known = max(a.known, min(stable, a.writer.queued))
	if readable := min(a.known, a.writer.written); readable > a.noted {
		a.noted = readable
		a.notedAt = a.env.Now()
		a.written = !a.hasPeer // with no peer, whatever is fsynced is stable
		j.NoteStable(readable)
	}
	if !a.written && a.env.Since(a.notedAt) >= announceDelay && !a.worker.Busy() {
		a.written = true
		a.worker.Start(j.Announce, func(error) {}) // if it fails, readers say what they leave out
	}
	if marks := [2]uint64{a.writer.synced, a.noted}; marks != a.marks {
		a.marks = marks
		a.movedAt = a.env.Now()
		a.durable = false
	}
	if !a.durable && a.env.Since(a.movedAt) >= marksSyncDelay && !a.worker.Busy() {
		a.durable = true
		a.worker.Start(j.SyncMarks, func(error) {}) // if it fails, they only claim less
	}
}
