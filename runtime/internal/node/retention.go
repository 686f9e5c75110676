package node

import (
	"maps"
	"path/filepath"
	"time"

	"github.com/tandem-platform/tandem/journal/retained"
)

const (
	retainedDir = "retained"

	// Replaying a record means writing its segments again, so such an app takes snapshots more often.
	retainingSnapshotBytes = 64 << 20
	// A dropped segment's file goes only after the next snapshot, which comes within this time.
	sweepDelay = 5 * time.Second
	// Nothing reads a backup's segments.
	lazyRetainDelay = 20 * time.Millisecond
)

// retention takes the retained segments' bytes from the records to their files.
type retention struct {
	store  *retained.Store
	lane   *lane
	reader *lane // for a backup that is joining

	pending   retained.Writes
	writing   retained.Writes // the lane's
	dueAt     time.Duration   // zero while nothing is pending
	writingTo uint64
	written   uint64 // the last record whose bytes are all in the files
	rounds    uint64 // of writing that have ended
	inRound   bool

	reseeded bool             // the next write is of another history
	sweep    []retained.Table // what the next sweep must keep, if one is due
	swept    uint64           // the engine's count of drops when the last stored snapshot began
	tidy     bool             // no file is left from an earlier run or history

	sound   retained.Table // after damage to others, those whose files can be trusted
	repairs bool           // the next write may be to one of those others

	write func() error
	wrote func(error)
}

func (n *Node) openRetention(folderID string) {
	options := retained.Options{FS: n.world.FS, Reader: n.world.Reader, Home: filepath.Join(n.config.Dir, retainedDir)}
	for _, dir := range n.config.RetainIn {
		// A node deletes the segments that it does not know, so it must never meet another's.
		options.Spread = append(options.Spread, filepath.Join(dir, folderID))
	}
	r := &n.retention
	r.store, r.lane = retained.New(options), newLane(n.world.NewWorker("retain"))
	r.reader = newLane(n.world.NewWorker("fetch"))
	r.write = func() error { return r.store.Write(&r.writing) }
	r.wrote = func(err error) {
		if r.writing.Reset(keptBufferBytes); err == nil {
			r.written = r.writingTo
			r.rounds++
		}
		r.inRound = false
		n.fail(err)
	}
}

// Retained returns the node's segments, which any goroutine may read.
func (n *Node) Retained() *retained.Store { return n.retention.store }

// startOver is for an empty state, which may come to have another history.
func (r *retention) startOver() {
	r.pending.Reset(0)
	r.reseeded, r.tidy, r.sweep, r.swept, r.written, r.writingTo = true, false, nil, 0, 0, 0
}

// roundOfPending returns the count of rounds by which all that is now pending will have been written.
func (r *retention) roundOfPending() uint64 {
	round := r.rounds
	if r.inRound {
		round++
	}
	if !r.pending.Empty() {
		round++
	}
	return round
}

func (r *retention) idle() bool { return r.pending.Empty() && !r.lane.busy }

// advanceRetention runs between batches.
func (n *Node) advanceRetention() {
	r := &n.retention
	switch {
	case r.lane.busy, n.err != nil:
	case r.reseeded:
		r.reseeded = false
		r.lane.start(r.store.Forget, n.fail)
	case r.repairs:
		r.repairs = false
		r.lane.start(r.store.BeginRepair, n.fail)
	case r.sweep != nil && (n.feed == nil || n.feed.acked.installed): // a backup that is joining may want any
		n.sweepSegments()
	case r.pending.Empty():
		r.written = n.engine.Last().Seq
	default:
		n.writeRetained()
	}
}

func (n *Node) writeRetained() {
	r := &n.retention
	if r.dueAt == 0 {
		r.dueAt = n.now + lazyRetainDelay
	}
	if n.follower != nil && r.pending.Bytes() < lazyWriteBytes && n.now < r.dueAt {
		n.wakeBy(r.dueAt)
		return
	}
	r.pending, r.writing, r.writingTo, r.dueAt = r.writing, r.pending, n.engine.Last().Seq, 0
	r.inRound = true
	if n.leading && r.writing.Bytes() <= quickWriteBytes {
		if ran, err := r.lane.worker.Try(r.write); ran {
			r.wrote(err)
			return
		}
	}
	r.lane.start(r.write, r.wrote)
}

func (n *Node) sweepSegments() {
	r := &n.retention
	keep := append(r.sweep, maps.Clone(n.engine.Segments())) //nolint:gocritic // it is cleared next
	if r.sweep = nil; n.snapshots.current != nil {
		keep = append(keep, n.snapshots.current.segments)
	}
	r.lane.start(func() error { return r.store.Sweep(keep...) }, func(err error) {
		if err != nil {
			r.tidy = false
			n.log.Error("could not delete a dropped segment; will try again after the next snapshot", "error", err)
		}
	})
}

// sweepIsDue reports whether a snapshot would free some disk.
func (n *Node) sweepIsDue() bool {
	return n.engine.SegmentsDropped() != n.retention.swept && n.now-n.snapshots.takenAt >= sweepDelay
}

// sweepAfter deletes the files that neither a stored snapshot nor the state has.
func (r *retention) sweepAfter(s *snapshot) {
	if s.drops != r.swept || !r.tidy || r.sweep != nil {
		r.sweep, r.swept, r.tidy = []retained.Table{s.segments}, s.drops, true
	}
}
