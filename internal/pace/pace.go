// Package pace has the ways of waiting that clients and servers share.
package pace

import (
	"context"
	"iter"
	"math/rand/v2"
	"sync"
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

// Receive waits for a value from a channel, or returns why ctx has ended.
func Receive[T any](ctx context.Context, from <-chan T) (value T, err error) {
	select {
	case value = <-from:
		return value, nil
	case <-ctx.Done():
		return value, context.Cause(ctx)
	}
}

// Ticks yields the time after each interval, until ctx ends. Like a time.Ticker, it drops the ticks that a slow loop misses.
func Ticks(ctx context.Context, interval time.Duration) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		ticks := time.Tick(interval)
		for {
			now, err := Receive(ctx, ticks)
			if err != nil || !yield(now) {
				return
			}
		}
	}
}

// Jitter returns a random delay from half of d up to d, so that clients that
// fail together do not retry together, and none waits longer than d.
func Jitter(d time.Duration) time.Duration { return d - rand.N(d/2+1) }

// Backoff paces retries. Its delay doubles after each failure in a row, from First up to Longest.
type Backoff struct {
	First, Longest time.Duration
	// ResetAfter, if set, is how long an attempt must last for its failure to count as a first.
	ResetAfter time.Duration

	delay   time.Duration
	retryAt time.Time
}

// Next returns the delay after one more failure, with Jitter.
func (b *Backoff) Next() time.Duration {
	if b.ResetAfter > 0 && time.Since(b.retryAt) > b.ResetAfter {
		b.Reset()
	}
	b.delay = min(max(2*b.delay, b.First), b.Longest)
	delay := Jitter(b.delay)
	b.retryAt = time.Now().Add(delay)
	return delay
}

// Wait sleeps for the Next delay. It returns why ctx has ended, if it has.
func (b *Backoff) Wait(ctx context.Context) error { return Sleep(ctx, b.Next()) }

// Reset follows a success.
func (b *Backoff) Reset() { b.delay = 0 }

// Parallel calls do for all the items at once, and waits. The results and errors are in the items' order.
func Parallel[Item, Result any](items []Item, do func(Item) (Result, error)) ([]Result, []error) {
	results, errs := make([]Result, len(items)), make([]error, len(items))
	var running sync.WaitGroup
	for i, item := range items {
		running.Go(func() { results[i], errs[i] = do(item) })
	}
	running.Wait()
	return results, errs
}

// Signal wakes the one goroutine that receives from it, now or at its next receive.
type Signal chan struct{}

// NewSignal returns a signal with no notification pending.
func NewSignal() Signal { return make(Signal, 1) }

// Notify never blocks. Notifications that have not been received yet count as one.
func (s Signal) Notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Wait receives a notification, or returns why ctx has ended.
func (s Signal) Wait(ctx context.Context) error {
	_, err := Receive(ctx, s)
	return err
}
