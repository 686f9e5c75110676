package front

import (
	"context"
	"errors"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

const budgetBytes = 32 << 20

// ErrBusy is for an upload that has waited too long for memory.
var ErrBusy = errors.New("too many large messages are being sent at once")

// Budget is the memory for a port's large uploads, until they are stored. Small
// ones do without it, and so never wait for large ones.
type Budget struct {
	bytes   *semaphore.Weighted
	waiting atomic.Int32
}

// NewBudget returns one of 32 MiB.
func NewBudget() *Budget { return &Budget{bytes: semaphore.NewWeighted(budgetBytes)} }

// Take waits its turn, or returns ErrBusy if ctx ends first.
func (b *Budget) Take(ctx context.Context, bytes int) error {
	if b.bytes.TryAcquire(int64(bytes)) {
		return nil
	}
	b.waiting.Add(1)
	defer b.waiting.Add(-1)
	if b.bytes.Acquire(ctx, int64(bytes)) != nil {
		return ErrBusy
	}
	return nil
}

// Give is the reverse of Take.
func (b *Budget) Give(bytes int) { b.bytes.Release(int64(bytes)) }

// IsWanted reports whether anybody waits.
func (b *Budget) IsWanted() bool { return b.waiting.Load() > 0 }
