package txn

import (
	"sync/atomic"

	"github.com/tandem-platform/tandem/runtime/internal/exposition"
)

// Counter is one of an app's own counters. It may last as long as one state, or outlast many.
type Counter struct {
	Series exposition.Series
	Count  atomic.Uint64
	taken  uint64 // by the node
}

// Take returns how much the count has grown since the last Take.
func (c *Counter) Take() uint64 {
	before := c.taken
	c.taken = c.Count.Load()
	return c.taken - before
}

// Gauge is one of an app's own gauges.
type Gauge struct {
	Series exposition.Series
	Read   func(*Tx) float64
}
