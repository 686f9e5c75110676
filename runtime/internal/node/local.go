package node

import (
	"errors"

	"github.com/tandem-platform/tandem/runtime/internal/ring"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

// ErrTermOver is the outcome of a Job whose node has stopped leading. It may have taken effect.
var ErrTermOver = errors.New("this node has stopped leading")

// Job is a transaction from the node's own process. It needs no encoding, and no
// remembered reply, since its caller cannot outlive the node.
type Job struct {
	Term     uint64 // the epoch in which the node began to lead
	Work     func(*txn.Tx) error
	ReadOnly bool        // it needs no record of its own
	Synced   bool        // it waits for this node's fsync too
	Done     func(error) // called once, when all that Work saw is stable; it must not block
}

// locals is the jobs under way. Each has a caller that waits, which bounds them.
type locals struct {
	term           uint64
	waiting        ring.Queue[Job]
	held, unsynced ring.Queue[heldJob]
}

type heldJob struct {
	record  uint64
	done    func(error)
	outcome error
}

// Submit queues a job for the next batch.
func (n *Node) Submit(job Job) {
	if n.serving && job.Term == n.locals.term {
		n.locals.waiting.Push(job)
	} else {
		job.Done(ErrTermOver)
	}
}

// runJobs holds them back whenever clients are.
func (n *Node) runJobs() {
	l := &n.locals
	for l.waiting.Len() > 0 && n.engine.HasRoom() && n.handover == nil && n.intake.crowded == "" && n.engine.Serving() {
		job := l.waiting.Pop()
		held := heldJob{outcome: n.engine.RunLocal(job.Work, job.ReadOnly), record: n.engine.Last().Seq, done: job.Done}
		if n.engine.Pending() {
			held.record++
		}
		if job.Synced {
			l.unsynced.Push(held)
		} else {
			l.held.Push(held)
		}
	}
}

// releaseJobs waits for the segments too, so that a caller can read all that its job saw of them.
func (n *Node) releaseJobs() {
	through := min(n.replica.Stable(), n.retention.written)
	releaseThrough(&n.locals.held, through)
	releaseThrough(&n.locals.unsynced, min(through, n.disk.synced))
}

func releaseThrough(jobs *ring.Queue[heldJob], record uint64) {
	for jobs.Len() > 0 && jobs.Front().record <= record {
		job := jobs.Pop()
		job.done(job.outcome)
	}
}

func (l *locals) settled() bool { return l.held.Len()+l.unsynced.Len() == 0 }

func (l *locals) abandon() {
	for l.waiting.Len() > 0 {
		l.waiting.Pop().Done(ErrTermOver)
	}
	for _, jobs := range []*ring.Queue[heldJob]{&l.held, &l.unsynced} {
		for jobs.Len() > 0 {
			jobs.Pop().done(ErrTermOver)
		}
	}
}
