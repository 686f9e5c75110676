package session

import (
	"errors"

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
type jobs struct {
	waiting        ring.Queue[Job]
	held, unsynced ring.Queue[heldJob]
}

type heldJob struct {
	record  uint64
	done    func(error)
	outcome error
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
	l := &v.jobs
	for l.waiting.Len() > 0 && v.Admits(AdmitClients) {
		job := l.waiting.Pop()
		held := heldJob{outcome: v.engine.RunLocal(job.Work, job.ReadOnly), record: v.engine.Last().Seq, done: job.Done}
		if v.engine.Pending() {
			held.record++
		}
		if job.Synced {
			l.unsynced.Push(held)
		} else {
			l.held.Push(held)
		}
	}
}

// ReleaseJobs waits for the segments too, so that a caller can read all that its job saw of them.
func (v *Service) ReleaseJobs(progress Progress) {
	through := min(progress.Stable, progress.Retained)
	releaseThrough(&v.jobs.held, through)
	releaseThrough(&v.jobs.unsynced, min(through, progress.Synced))
}

func releaseThrough(jobs *ring.Queue[heldJob], record uint64) {
	for jobs.Len() > 0 && jobs.Front().record <= record {
		job := jobs.Pop()
		job.done(job.outcome)
	}
}

// Drained reports whether every job that has run has been answered.
func (v *Service) Drained() bool { return v.jobs.held.Len()+v.jobs.unsynced.Len() == 0 }

// WantsSync reports whether a job waits for this node's next fsync.
func (v *Service) WantsSync() bool { return v.jobs.unsynced.Len() > 0 }

func (l *jobs) abandon() {
	for l.waiting.Len() > 0 {
		l.waiting.Pop().Done(ErrNotLeading)
	}
	for _, jobs := range []*ring.Queue[heldJob]{&l.held, &l.unsynced} {
		for jobs.Len() > 0 {
			jobs.Pop().done(ErrNotLeading)
		}
	}
}
