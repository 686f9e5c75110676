package session

import (
	"errors"

	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/ring"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

// ErrNotLeading is the outcome of a Job whose node has stopped leading. It may have taken effect.
var ErrNotLeading = errors.New("this node has stopped leading")

// Job is a transaction from the node's own process. It needs no encoding, and no
// remembered reply, since its caller cannot outlive the node.
type Job struct {
	Epoch    uint64 // in which the node became the primary
	Work     func(*txn.Tx) error
	ReadOnly bool        // it needs no record of its own
	Synced   bool        // it waits for this node's fsync too
	Done     func(error) // called once, when all that Work saw is stable; it must not block
}

// jobs is the jobs under way. Each has a caller that waits, which bounds them.
//
// Once its record is stable, a job waits for this node's disk too: for the retained segments,
// so that its caller can read all that it saw of them, and for the fsync if it asked for that.
type jobs struct {
	waiting             ring.Queue[Job]
	unwritten, unsynced ring.Queue[stableJob]

	unanswered int // that have run
	wantSync   int // of those
}

// ranJob is a job that has run, and is yet to be answered.
type ranJob struct {
	done    func(error)
	outcome error
	synced  bool
}

type stableJob struct {
	ranJob
	record uint64
}

// Submit queues a job for the next batch.
func (v *Service) Submit(job Job) {
	if job.Epoch == v.leadership.Epoch {
		v.jobs.waiting.Push(job)
	} else {
		job.Done(ErrNotLeading)
	}
}

func (v *Service) runJobs() {
	js := &v.jobs
	for js.waiting.Len() > 0 && v.Admits() {
		job := js.waiting.Pop()
		ran := ranJob{done: job.Done, outcome: v.engine.RunLocal(job.Work, job.ReadOnly), synced: job.Synced}
		if blocker := engine.BlockerOf(ran.outcome); blocker != nil {
			v.gate.Refused(blocker.Reason())
		}
		js.unanswered++
		if job.Synced {
			js.wantSync++
		}
		if v.engine.Pending() {
			v.hold(result{kind: outcome, job: ran})
		} else { // it has changed nothing, and saw only what earlier records hold
			v.results.Push(result{record: v.engine.Last().Seq, kind: outcome, job: ran})
		}
	}
}

// Drained reports whether every job that has run has been answered.
func (v *Service) Drained() bool { return v.jobs.unanswered == 0 }

// WantsSync reports whether a job waits for this node's next fsync.
func (v *Service) WantsSync() bool { return v.jobs.wantSync > 0 }

func (js *jobs) awaitDisk(record uint64, job ranJob) {
	if job.synced {
		js.unsynced.Push(stableJob{job, record})
	} else {
		js.unwritten.Push(stableJob{job, record})
	}
}

func (js *jobs) answer(progress Progress) {
	for js.unwritten.Len() > 0 && js.unwritten.Front().record <= progress.Retained {
		js.finish(js.unwritten.Pop().ranJob)
	}
	for js.unsynced.Len() > 0 && js.unsynced.Front().record <= min(progress.Retained, progress.Synced) {
		js.wantSync--
		js.finish(js.unsynced.Pop().ranJob)
	}
}

func (js *jobs) finish(job ranJob) {
	js.unanswered--
	job.done(job.outcome)
}

func (js *jobs) abandon() {
	for js.waiting.Len() > 0 {
		js.waiting.Pop().Done(ErrNotLeading)
	}
	for js.unwritten.Len() > 0 {
		js.unwritten.Pop().done(ErrNotLeading)
	}
	for js.unsynced.Len() > 0 {
		js.unsynced.Pop().done(ErrNotLeading)
	}
}
