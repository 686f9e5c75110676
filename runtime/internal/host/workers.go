package host

import (
	"sync"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/env"
)

// After a slow job on the node's goroutine, Try declines for this many times as
// long as it took, so a bad disk can take only that share of the node's time.
const (
	slowJob     = time.Millisecond
	waryFactor  = 100
	maxWariness = time.Minute
)

// workers are the goroutines that do one incarnation's blocking work.
type workers struct {
	wake    func()
	all     []*worker
	running sync.WaitGroup
}

type worker struct {
	jobs      chan func() error
	results   chan error
	done      func(error)
	waryUntil time.Time
}

func (ws *workers) add(string) env.Runner {
	w := &worker{jobs: make(chan func() error, 1), results: make(chan error, 1)}
	ws.all = append(ws.all, w)
	ws.running.Go(func() {
		for job := range w.jobs {
			w.results <- job()
			ws.wake()
		}
	})
	return w
}

func (w *worker) Start(work func() error, done func(error)) {
	w.done = done
	w.jobs <- work
}

func (w *worker) Try(work func() error) (bool, error) {
	start := time.Now()
	if start.Before(w.waryUntil) {
		return false, nil
	}
	err := work()
	if took := time.Since(start); took > slowJob {
		w.waryUntil = start.Add(min(waryFactor*took, maxWariness))
	}
	return true, err
}

// deliver reports the jobs that have finished.
func (ws *workers) deliver() {
	for _, w := range ws.all {
		select {
		case err := <-w.results:
			w.done(err)
		default:
		}
	}
}

func (ws *workers) stop() {
	for _, w := range ws.all {
		close(w.jobs)
	}
	ws.running.Wait()
	ws.deliver()
}
