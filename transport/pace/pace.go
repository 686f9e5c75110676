// Package pace has the ways of waiting that clients and servers share.
//
// This package serves Tandem's other packages; apps have no need of it.
package pace

import (
	"context"
	"time"
)

// Sleep waits for a time, or until ctx ends. It returns why ctx has ended, if it has.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// Backoff doubles the delay after each failure in a row.
type Backoff struct {
	First, Longest time.Duration

	delay time.Duration
}

// Next returns the delay after one more failure.
func (b *Backoff) Next() time.Duration {
	b.delay = min(max(2*b.delay, b.First), b.Longest)
	return b.delay
}

// Reset follows a success.
func (b *Backoff) Reset() { b.delay = 0 }

// Bell wakes one goroutine, now or when that next receives from it.
type Bell chan struct{}

// NewBell returns a bell that has not been rung.
func NewBell() Bell { return make(Bell, 1) }

// Ring never waits. Rings that nobody has heard yet count as one.
func (b Bell) Ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}
