package dashboard

import (
	"context"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
)

const (
	refreshEvery = 500 * time.Millisecond
	stalledAfter = 4 * time.Second
	idleAfter    = 5 * time.Second
)

// cache keeps one value fresh for any number of readers, and only while there are some.
type cache[T any] struct {
	ctx context.Context
	// load is given the last value, if there is one. A value never changes once it is returned.
	load func(ctx context.Context, last *T) (*T, error)

	mutex    sync.Mutex
	value    *T
	err      error // of the last load
	wantedAt time.Time
	loadedAt time.Time     // of the last load that succeeded, or else of the end of idleness
	tried    chan struct{} // closed after the first load; nil while idle
}

// peek returns the latest value, which is nil until one has been loaded, and
// a channel that is closed once a load has been tried.
func (c *cache[T]) peek() (*T, <-chan struct{}) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.wantedAt = time.Now(); c.tried == nil {
		c.tried = make(chan struct{})
		c.loadedAt = c.wantedAt
		go c.keepFresh(c.tried)
	}
	return c.value, c.tried
}

// isStalled reports whether the value has been wanted, but not loaded, for stalledAfter.
func (c *cache[T]) isStalled() bool {
	c.peek()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return time.Since(c.loadedAt) > stalledAfter
}

// get waits for a first load. After that, it prefers a stale value to an error.
func (c *cache[T]) get(ctx context.Context) (*T, error) {
	for {
		value, tried := c.peek()
		if value != nil {
			return value, nil
		}
		if _, err := pace.Receive(ctx, tried); err != nil {
			return nil, err
		}
		c.mutex.Lock()
		value, err := c.value, c.err
		c.mutex.Unlock()
		if value == nil && err != nil {
			return nil, err
		}
	}
}

func (c *cache[T]) keepFresh(tried chan struct{}) {
	announce := sync.OnceFunc(func() { close(tried) })
	for last := (*T)(nil); ; {
		next := time.Now().Add(refreshEvery)
		value, err := c.load(c.ctx, last)
		if err == nil {
			last = value
		}
		c.mutex.Lock()
		c.value, c.err = last, err
		if err == nil {
			c.loadedAt = time.Now()
		}
		c.mutex.Unlock()
		announce()
		if pace.Sleep(c.ctx, time.Until(next)) != nil || c.dropIfIdle() {
			return
		}
	}
}

func (c *cache[T]) dropIfIdle() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if time.Since(c.wantedAt) < idleAfter {
		return false
	}
	c.value, c.err, c.tried = nil, nil, nil
	return true
}
