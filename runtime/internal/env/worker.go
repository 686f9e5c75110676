package env

// Runner runs blocking work, one job at a time, beside the node.
type Runner interface {
	// Start runs work. Later, between steps, done gets its result.
	Start(work func() error, done func(error))
	// Try runs work that is almost always quick on the caller's goroutine, unless
	// it has lately been slow. Waking another goroutine can cost more than the work.
	Try(work func() error) (ran bool, err error)
}

// Worker is a Runner that knows whether it is busy. No job may be started while it is.
type Worker struct {
	runner Runner
	busy   bool
	done   func(error)
	finish func(error) // made once, so that starting a job allocates nothing
}

// NewWorker returns an idle Worker.
func (e *Env) NewWorker(name string) *Worker {
	w := &Worker{runner: e.NewRunner(name)}
	w.finish = func(err error) {
		w.busy = false
		w.done(err)
	}
	return w
}

// Busy reports whether a job is yet to end.
func (w *Worker) Busy() bool { return w.busy }

// Start starts a job. Later, between steps, done gets its result.
func (w *Worker) Start(work func() error, done func(error)) {
	w.busy = true
	w.done = done
	w.runner.Start(work, w.finish)
}

// StartQuick is Start for a job that is small and urgent. It may do the job, and call done, before it returns.
func (w *Worker) StartQuick(work func() error, done func(error)) {
	ran, err := w.runner.Try(work)
	if ran {
		done(err)
	} else {
		w.Start(work, done)
	}
}

// KeptBufferBytes is the largest buffer that is kept between uses.
const KeptBufferBytes = 4 << 20

// Reuse empties a buffer, and lets it go if a burst has made it large.
func Reuse(b []byte) []byte {
	if cap(b) > KeptBufferBytes {
		return nil
	}
	return b[:0]
}
