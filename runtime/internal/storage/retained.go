package storage

import (
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/env"
)

const (
	// Replaying a record means writing its segments again, so such an app takes snapshots more often.
	retainingSnapshotBytes = 64 << 20
	// A dropped segment's file goes only after the next snapshot, which comes within this time.
	sweepDelay = 5 * time.Second
	// Nothing reads a backup's segments, so it gathers its writes for this long.
	lazyRetainDelay = 20 * time.Millisecond
)

// Retained takes the retained segments' bytes from the records to their files.
type Retained struct {
	env    *env.Env
	engine *engine.Engine
	store  *retained.Store
	worker *env.Worker

	pending   *retained.Writes
	writing   retained.Writes // the worker's
	dueAt     time.Duration   // zero while nothing is pending
	writingTo uint64
	written   uint64 // the last record whose bytes are all in the files
	rounds    uint64 // of writing that have ended
	inRound   bool

	keptBytes int // of each of the two buffers, between writes

	reopen bool             // before the next write, since that is of another history, or a file has been deleted
	sweep  []retained.Table // what the next sweep must keep, if one is due
	swept  uint64           // the engine's count of dropped segments when the last stored snapshot began
	tidy   bool             // no file is left from an earlier run or history

	sound       retained.Table // after damage to others, those whose files can be trusted
	marksRepair bool           // the next write may be to one of those others

	// These are made once, so that a write allocates nothing.
	write    func() error
	endWrite func(error)
}

// RetainedUse says who needs the retained segments.
type RetainedUse struct {
	Leading   bool // an answer may wait for each write
	Following bool // nothing waits for a write
}

func (r *Retained) init(e *env.Env, config Config, folderID string, state State) {
	options := retained.Options{FS: config.FS, Reader: config.Reader, Home: datadir.Retained(config.Dir)}
	for _, dir := range config.RetainIn {
		// A node deletes the segments that it does not know, so it must never meet another's.
		options.Spread = append(options.Spread, filepath.Join(dir, folderID))
	}
	*r = Retained{env: e, engine: state.Engine, pending: state.Retained, store: retained.New(options), worker: e.NewWorker("retain")}
	r.write = func() error { return r.store.Write(&r.writing) }
	r.endWrite = r.wrote
	r.startOver()
}

// Store returns the segments, which any goroutine may read.
func (r *Retained) Store() *retained.Store { return r.store }

// Written returns the last record whose bytes are all in the segments' files.
func (r *Retained) Written() uint64 { return r.written }

func (r *Retained) startOver() {
	r.pending.Reset(0)
	r.reopen = true
	r.tidy = false
	r.sweep = nil
	r.swept = 0
	r.written = 0
	r.writingTo = 0
}

// roundOfPending returns the count of rounds by which all that is now pending will have been written.
func (r *Retained) roundOfPending() uint64 {
	round := r.rounds
	if r.inRound {
		round++
	}
	if !r.pending.Empty() {
		round++
	}
	return round
}

func (r *Retained) idle() bool { return r.pending.Empty() && !r.worker.Busy() }

// advance keeps the files of inSnapshot, which are the segments of the snapshot under way.
func (r *Retained) advance(use RetainedUse, inSnapshot retained.Table) {
	switch {
	case r.worker.Busy(), r.env.Err() != nil:
	case r.reopen:
		r.reopen = false
		r.worker.Start(r.store.Forget, r.env.Fail)
	case r.marksRepair:
		r.marksRepair = false
		r.worker.Start(r.store.BeginRepair, r.env.Fail)
	case r.sweep != nil:
		r.startSweep(inSnapshot)
	case r.pending.Empty():
		r.written = r.engine.Last().Seq
		r.pending.Reset(r.keptBytes)
		r.writing.Reset(r.keptBytes)
	default:
		r.startWrite(use)
	}
}

func (r *Retained) startWrite(use RetainedUse) {
	if r.dueAt == 0 {
		r.dueAt = r.env.Now() + lazyRetainDelay
	}
	if use.Following && r.pending.Bytes() < lazyWriteBytes && r.env.Now() < r.dueAt {
		r.env.WakeBy(r.dueAt)
		return
	}
	*r.pending, r.writing = r.writing, *r.pending
	r.writingTo = r.engine.Last().Seq
	r.dueAt = 0
	r.inRound = true
	if use.Leading && r.writing.Bytes() <= quickWriteBytes {
		r.worker.StartQuick(r.write, r.endWrite)
	} else {
		r.worker.Start(r.write, r.endWrite)
	}
}

func (r *Retained) wrote(err error) {
	r.writing.Reset(r.keptBytes)
	r.inRound = false
	if err != nil {
		r.env.Fail(err)
		return
	}
	r.written = r.writingTo
	r.rounds++
}

func (r *Retained) startSweep(inSnapshot retained.Table) {
	// A write to a file that had been deleted would make it again, with zeros in place of its start.
	keep := slices.Concat(r.sweep, []retained.Table{maps.Clone(r.engine.Segments.Live()), inSnapshot, r.pending.Segments()})
	r.sweep = nil
	r.worker.Start(func() error { return r.store.Sweep(keep...) }, func(err error) {
		if err != nil {
			r.tidy = false
			r.env.Log.Error("could not delete a dropped segment; will try again after the next snapshot", "error", err)
		}
	})
}

// hasGarbage reports whether a snapshot would let some files be deleted.
func (r *Retained) hasGarbage() bool { return r.engine.Segments.Dropped() != r.swept }

// sweepAfter plans to delete the files that neither a stored snapshot nor the state has.
func (r *Retained) sweepAfter(s *snapshot) {
	if s.dropped != r.swept || !r.tidy || r.sweep != nil {
		r.sweep = []retained.Table{s.segments}
		r.swept = s.dropped
		r.tidy = true
	}
}

// takeTrusted returns the segments whose files hold what the state says, before a new state replaces that.
func (r *Retained) takeTrusted() retained.Table {
	sound := r.sound
	r.sound = nil
	r.marksRepair = sound != nil
	if r.marksRepair {
		return sound
	}
	return r.engine.Segments.Live()
}
