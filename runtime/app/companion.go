package app

import (
	"context"
	"sync"

	"github.com/tandem-platform/tandem/transport/client"
)

// Companion is work that runs in a node's process, on its own goroutine, and so
// may block: calling another system, say. It reaches the state as any client
// does, and must return when ctx ends. An error before then stops the node.
type Companion func(ctx context.Context, self Self) error

// Self is how a Companion reaches its own pair.
type Self struct {
	Addresses string
	Options   client.Options
}

// accompany runs companions until stop is called, which returns the first one's
// failure. A failure also calls failed.
func accompany(ctx context.Context, companions []Companion, self Self, failed func()) (stop func() error) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	var first sync.Once
	var failure error
	for _, companion := range companions {
		running.Go(func() {
			if err := companion(ctx, self); err != nil && ctx.Err() == nil {
				first.Do(func() { failure = err })
				failed()
			}
		})
	}
	return func() error {
		cancel()
		running.Wait()
		return failure
	}
}
