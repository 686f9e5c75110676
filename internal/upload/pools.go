package upload

import (
	"context"
	"math"
	"math/bits"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// pool is the memory for the bodies of one range of sizes. They get it in the order in which they ask.
type pool struct {
	largest int // body
	bytes   int
	free    *semaphore.Weighted
	waiting atomic.Int32
}

// pools are the process's, by size. A body waits only for others of about its own size.
var pools = []*pool{
	newPool(256<<10, 16<<20),
	newPool(2<<20, 32<<20),
	newPool(maxReusedBytes, 64<<20),
	newPool(math.MaxInt, 256<<20),
}

func newPool(largest, bytes int) *pool {
	return &pool{largest: largest, bytes: bytes, free: semaphore.NewWeighted(int64(bytes))}
}

func poolFor(size int) *pool {
	i := 0
	for size > pools[i].largest {
		i++
	}
	return pools[i]
}

// A buffer of up to this size has a power of two as its capacity, and is used again.
const maxReusedBytes = 16 << 20

// spares are by the logarithm of their capacity.
var spares [25]sync.Pool

// Buffer is a body, and its share of the process's memory.
type Buffer struct {
	Bytes []byte

	pool *pool // nil for a small one
}

func capacityFor(size int) int {
	if size > maxReusedBytes {
		return size
	}
	return 1 << bits.Len(uint(max(size, minBufferBytes)-1))
}

func newBuffer(size int) *Buffer {
	capacity := capacityFor(size)
	if capacity <= maxReusedBytes {
		if spare, ok := spares[bits.TrailingZeros(uint(capacity))].Get().(*Buffer); ok {
			return spare
		}
	}
	return &Buffer{Bytes: make([]byte, 0, capacity)}
}

// share returns what a buffer takes of the pool. One that is larger than the pool has all of it.
func (p *pool) share(capacity int) int64 { return int64(min(capacity, p.bytes)) }

// take waits its turn for a buffer.
func (p *pool) take(ctx context.Context, size int) (*Buffer, error) {
	share := p.share(capacityFor(size))
	if !p.free.TryAcquire(share) {
		p.waiting.Add(1)
		defer p.waiting.Add(-1)
		ctx, cancel := context.WithTimeout(ctx, MaxWait)
		defer cancel()
		if p.free.Acquire(ctx, share) != nil {
			return nil, ErrBusy
		}
	}
	b := newBuffer(size)
	b.pool = p
	return b, nil
}

// Release ends the use of the buffer and its bytes. It does nothing to nil.
func (b *Buffer) Release() {
	if b == nil {
		return
	}
	capacity := cap(b.Bytes)
	if b.pool != nil {
		defer b.pool.free.Release(b.pool.share(capacity))
	}
	if capacity > maxReusedBytes {
		*b = Buffer{}
		return
	}
	*b = Buffer{Bytes: b.Bytes[:0]}
	spares[bits.TrailingZeros(uint(capacity))].Put(b)
}
