// Package redial shares one of package client's clients among goroutines. It
// connects when it is first used, and again after an app has refused it for good.
package redial

import (
	"context"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/transport/client"
)

// Closer is a client.
type Closer interface {
	comparable
	Close()
}

// Client is a shared client.
type Client[C Closer] struct {
	connect func(context.Context) (C, error)

	lock    chan struct{} // unlike a mutex, it can be waited for with a deadline
	current C
	closed  bool
}

// New returns a Client that has yet to connect.
func New[C Closer](connect func(context.Context) (C, error)) *Client[C] {
	return &Client[C]{connect: connect, lock: make(chan struct{}, 1)}
}

// Get returns the client, once it is connected.
func (c *Client[C]) Get(ctx context.Context) (none C, err error) {
	select {
	case c.lock <- struct{}{}:
		defer func() { <-c.lock }()
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
	if c.closed {
		return none, client.ErrClosed
	}
	if c.current == none {
		c.current, err = c.connect(ctx)
	}
	return c.current, err
}

// Note is told how a use of the client has ended. It forgets a client that can no longer be used, unless another goroutine has done so first.
func (c *Client[C]) Note(used C, err error) {
	if err == nil || !frame.IsFinal(err) {
		return
	}
	used.Close()
	c.lock <- struct{}{}
	defer func() { <-c.lock }()
	if c.current == used {
		c.current = *new(C)
	}
}

// Close disconnects for good.
func (c *Client[C]) Close() {
	c.lock <- struct{}{}
	defer func() { <-c.lock }()
	c.closed = true
	if c.current != *new(C) {
		c.current.Close()
	}
}
