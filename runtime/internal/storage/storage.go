// Package storage keeps a node's data on disk: the journal, snapshots, retained
// segments, and records that are set aside. It loads them into the engine at a start.
//
// It also reads them back from time to time, and repairs what is damaged.
//
// Nothing here blocks once the node has loaded. Each kind of file has a worker, and
// the node's step calls the Advance methods to give the workers their next jobs.
package storage

import (
	"cmp"
	"errors"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

// Config says where the data is.
type Config struct {
	FS       vfs.FS
	Reader   vfs.FS // the same files, for reading those that FS may delete meanwhile
	Dir      string
	RetainIn []string // folders over which to spread retained segments
	HasPeer  bool
}

// JournalOptions returns the options of the journal in the folder.
func (c Config) JournalOptions(limits env.Limits) journal.Options {
	return journal.Options{FS: c.FS, Dir: datadir.Journal(c.Dir), SegmentBytes: limits.SegmentBytes, Retention: limits.History, Alone: !c.HasPeer}
}

// State is what the data gives when it is loaded.
type State struct {
	Engine   *engine.Engine
	Retained *retained.Writes // to which the engine adds what retained segments gain
	Spill    *outbox.Disk     // of the engine's outboxes; nil if they never spill
	Reset    func() error     // empties the engine
}

// Storage is one node's data on disk.
type Storage struct {
	Journal   Writer
	Snapshots Snapshots
	Retained  Retained
	Repairs   Repairs
	Scrub     Scrub
	Asides    Asides
	Spill     *outbox.Disk

	env     *env.Env
	config  Config
	state   State
	options journal.Options
}

// New returns the Storage of a folder. Load must follow.
func New(e *env.Env, config Config, folderID string, state State) *Storage {
	s := &Storage{env: e, config: config, state: state, options: config.JournalOptions(e.Limits)}
	s.Spill = cmp.Or(state.Spill, new(outbox.Disk))
	s.Journal.init(e)
	s.Retained.init(e, config, folderID, state)
	s.Repairs.init(e, config, &s.Retained)
	s.Scrub = Scrub{env: e, storage: s, reader: config.Reader, worker: e.NewWorker("scrub")}
	worker := e.NewWorker("snapshot")
	s.Snapshots = Snapshots{env: e, engine: state.Engine, journal: &s.Journal, retained: &s.Retained, repairs: &s.Repairs, worker: worker}
	s.Snapshots.announcer = announcer{env: e, writer: &s.Journal, worker: worker, hasPeer: config.HasPeer}
	s.Asides = Asides{env: e, options: s.options, dir: config.Dir, worker: worker}
	return s
}

// Append queues the engine's last record for the journal.
func (s *Storage) Append(record block.Block) {
	s.Journal.queue(record, s.state.Engine.Last().Seq)
	s.Snapshots.count(len(record))
}

// Progress returns how far the journal has got.
func (s *Storage) Progress() replica.Progress {
	return replica.Progress{Held: s.state.Engine.Last().Seq, Written: s.Journal.written, Synced: s.Journal.synced}
}

// Backlogged reports whether so much waits for the disk that no more records may be taken.
func (s *Storage) Backlogged() bool {
	waiting := max(len(s.Journal.pending), s.Retained.pending.Bytes(), s.Snapshots.pendingBytes(), s.Spill.Unwritten())
	return waiting >= s.env.Limits.BacklogBytes
}

// Idle reports whether all is on disk, and no worker is busy.
func (s *Storage) Idle() bool {
	return s.Journal.Idle() && s.Retained.idle() && s.Snapshots.Idle() && !s.Scrub.worker.Busy()
}

// AdvanceRetained writes and deletes retained segments, between batches.
func (s *Storage) AdvanceRetained(use RetainedUse) {
	s.Retained.keptBytes = env.KeptBufferBytes
	if len(s.Repairs.active) > 0 {
		s.Retained.keptBytes = 2 * s.env.Limits.BacklogBytes // or a bulk copy would grow a new buffer for each write
	}
	s.Retained.advance(use, s.Snapshots.segments())
}

// resetState replaces the state with an empty one, which may come to have another history.
func (s *Storage) resetState() error {
	s.Retained.startOver()
	s.Repairs.startOver()
	s.Scrub.Restart()
	return s.state.Reset()
}

// Close closes the files. The workers must have finished.
func (s *Storage) Close() error {
	s.Spill.Finish()
	s.Snapshots.close()
	s.Repairs.close()
	return errors.Join(s.Retained.store.Forget(), s.Journal.close())
}
