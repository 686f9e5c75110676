package cdc

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
)

// Placing a hold takes two fsyncs on the node's disk.
const holdInterval = 5 * time.Second

// hold keeps the node from dropping the records that a sink lacks.
type hold struct {
	wanted, placed journal.Hold
	triedAt        time.Time
	failing        bool

	dir string
	log *slog.Logger
}

func newHold(dir string, sink Sink, bytes int64, log *slog.Logger) *hold {
	name := fmt.Sprintf("cdc-%08x", xxhash.Sum64String(sink.String())>>32)
	return &hold{wanted: journal.Hold{Name: name, Bytes: bytes}, dir: datadir.Journal(dir), log: log}
}

// resume returns the record at which an earlier run left the hold, or 0. Until the
// sink answers, that is all that is known of it.
func (h *hold) resume() uint64 {
	holds, _ := journal.Holds(journal.ReadOnly{}, h.dir) // one that cannot be read will be replaced
	for _, held := range holds {
		if held.Name == h.wanted.Name {
			return held.After.Seq
		}
	}
	return 0
}

func (h *hold) move(to Checkpoint) {
	h.wanted.After = journal.Position{Epoch: to.Epoch, Seq: to.Record}
}

func (h *hold) renew() {
	if time.Since(h.triedAt) >= holdInterval {
		h.place()
	}
}

// place only logs a failure: the folder may be a copy that cannot be written.
func (h *hold) place() {
	if h.wanted == h.placed || h.wanted.After.Seq == 0 || h.wanted.Bytes < 0 {
		return
	}
	err := h.wanted.Place(vfs.OS{}, h.dir)
	if err == nil {
		h.placed = h.wanted
	} else if !h.failing {
		h.log.Warn("capture cannot hold the node's history, so the sink may be left behind", "error", err)
	}
	h.triedAt, h.failing = time.Now(), err != nil
}
