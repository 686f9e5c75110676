package stream

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"
)

// watchdog ends a request in which no byte moves for a time.
type watchdog struct {
	life    context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	timeout time.Duration
}

func newWatchdog(ctx context.Context, timeout time.Duration) (context.Context, *watchdog) {
	w := &watchdog{timeout: timeout}
	w.life, w.cancel = context.WithCancelCause(ctx)
	w.timer = time.AfterFunc(timeout, func() { w.cancel(errSilent) })
	return w.life, w
}

func (w *watchdog) explain(err error) error {
	if err != nil && errors.Is(context.Cause(w.life), errSilent) {
		return errSilent
	}
	return err
}

func (w *watchdog) end(err error) error {
	w.timer.Stop()
	w.cancel(nil)
	return w.explain(err)
}

// upload is a request's body. A transport may go on reading one after it has the
// response, so closing it is what lets the caller use its bytes again.
type upload struct {
	watch *watchdog

	mutex sync.Mutex
	rest  []byte
}

func (u *upload) Read(p []byte) (int, error) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if len(u.rest) == 0 {
		return 0, io.EOF
	}
	u.watch.timer.Reset(u.watch.timeout)
	n := copy(p, u.rest)
	u.rest = u.rest[n:]
	return n, nil
}

func (u *upload) Close() error {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	u.rest = nil
	return nil
}

// download is a response's body. The time between reads is not the server's.
type download struct {
	body  io.ReadCloser
	watch *watchdog
}

func (d *download) Read(p []byte) (int, error) {
	d.watch.timer.Reset(d.watch.timeout)
	defer d.watch.timer.Stop()
	n, err := d.body.Read(p)
	return n, d.watch.explain(err)
}

func (d *download) Close() error { return d.watch.end(d.body.Close()) }
