package host

import (
	"errors"
	"sync"

	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/node"
	"github.com/tandem-platform/tandem/runtime/internal/session"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

// jobs carries transactions from other goroutines to the node's.
type jobs struct {
	mutex    sync.Mutex
	open     bool
	waiting  []session.Job
	segments *retained.Store

	taken []session.Job // the node's goroutine alone uses this
}

type outcome struct {
	result chan error
	set    func(error)
}

var outcomes = sync.Pool{New: func() any {
	o := &outcome{result: make(chan error, 1)}
	o.set = func(err error) { o.result <- err }
	return o
}}

// Do runs a job, and waits for its outcome.
func (h *Host) Do(job session.Job) error {
	o := outcomes.Get().(*outcome)
	defer outcomes.Put(o)
	job.Done = o.set
	if !h.jobs.add(job) {
		return session.ErrNotLeading
	}
	h.network.wake()
	return <-o.result
}

// WithTimers runs work on the app's timers, as a job of the leadership under way.
func (h *Host) WithTimers(readOnly bool, work func(*builtin.Timers)) error {
	epoch := h.leadership.now().epoch
	if epoch == 0 {
		return errors.New("this node is not the primary")
	}
	return h.Do(session.Job{Epoch: epoch, ReadOnly: readOnly, Work: func(tx *txn.Tx) error {
		work(&txn.StateOf(tx).Builtin.Timers)
		return nil
	}})
}

// Retained returns the segments of a node that has led.
func (h *Host) Retained() *retained.Store {
	h.jobs.mutex.Lock()
	defer h.jobs.mutex.Unlock()
	return h.jobs.segments
}

func (j *jobs) add(job session.Job) bool {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.open {
		j.waiting = append(j.waiting, job)
	}
	return j.open
}

func (j *jobs) begin(segments *retained.Store) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.open, j.segments = true, segments
}

// deliver reports whether there were any jobs.
func (j *jobs) deliver(n *node.Node) bool {
	j.mutex.Lock()
	j.waiting, j.taken = j.taken[:0], j.waiting
	j.mutex.Unlock()
	for _, job := range j.taken {
		n.Submit(job)
	}
	clear(j.taken)
	return len(j.taken) > 0
}

func (j *jobs) end() {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	for _, job := range j.waiting {
		job.Done(session.ErrNotLeading)
	}
	j.open, j.waiting = false, nil
}
