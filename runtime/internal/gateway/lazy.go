package gateway

import (
	"context"

	"github.com/tandem-platform/tandem/internal/frame"
)

type closer interface {
	comparable
	Close()
}

// lazy is a client that requests share. It connects when it is first used, and
// again after it has ended.
type lazy[Client closer] struct {
	connect func(context.Context) (Client, error)

	lock    chan struct{} // unlike a mutex, it can be waited for with a deadline
	current Client
	closed  bool
}

func newLazy[Client closer](connect func(context.Context) (Client, error)) *lazy[Client] {
	return &lazy[Client]{connect: connect, lock: make(chan struct{}, 1)}
}

// use runs ask within answerTimeout. If it could not, the error is a *problem.
func (l *lazy[Client]) use(ctx context.Context, ask func(context.Context, Client) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, answerTimeout, errNoAnswer)
	defer cancel()
	c, err := l.get(ctx)
	if err != nil {
		return notConnected(err)
	}
	if err = ask(ctx, c); frame.IsFinal(err) {
		l.drop(c)
	}
	return err
}

func (l *lazy[Client]) get(ctx context.Context) (none Client, err error) {
	select {
	case l.lock <- struct{}{}:
		defer func() { <-l.lock }()
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
	if l.closed {
		return none, errStopping
	} else if l.current == none {
		l.current, err = l.connect(ctx)
	}
	return l.current, err
}

// drop forgets a client that has ended, unless another request has done so first.
func (l *lazy[Client]) drop(ended Client) {
	ended.Close()
	l.lock <- struct{}{}
	defer func() { <-l.lock }()
	if l.current == ended {
		l.current = *new(Client)
	}
}

func (l *lazy[Client]) close() {
	l.lock <- struct{}{}
	defer func() { <-l.lock }()
	l.closed = true
	if l.current != *new(Client) {
		l.current.Close()
	}
}
