package txn

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/admin"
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

// Histogram is one of an app's own histograms.
type Histogram struct {
	Series exposition.Series

	mutex   sync.Mutex
	untaken exposition.Histogram
}

// NewHistogram returns an empty histogram, with the upper bounds of its buckets.
func NewHistogram(series exposition.Series, bounds []float64) *Histogram {
	return &Histogram{Series: series, untaken: exposition.Histogram{Bounds: bounds, Counts: make([]uint64, len(bounds)+1)}}
}

// Observe counts a value.
func (h *Histogram) Observe(value float64) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	bucket, _ := slices.BinarySearch(h.untaken.Bounds, value)
	h.untaken.Counts[bucket]++
	h.untaken.Sum += value
}

// Take returns what has been counted since the last Take.
func (h *Histogram) Take() exposition.Histogram {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	taken := h.untaken
	h.untaken = exposition.Histogram{Bounds: taken.Bounds, Counts: make([]uint64, len(taken.Counts))}
	return taken
}

// Ending is how a run of a handler, or an attempt of an effect, has ended.
type Ending uint8

// The endings.
const (
	OK       Ending = iota
	Refused         // with one of the model's errors
	Rejected        // by the model's rules
	Failed
	Panicked
	TimedOut
	endings
)

func (e Ending) String() string {
	return [endings]string{"ok", "refused", "invalid", "failed", "panicked", "timed_out"}[e]
}

// EndingOf returns the ending that has an outcome.
func EndingOf(outcome frame.Outcome) Ending {
	switch outcome {
	case frame.Done:
		return OK
	case frame.Refused:
		return Refused
	case frame.Invalid:
		return Rejected
	case frame.Panicked:
		return Panicked
	case frame.Unanswered:
		return TimedOut
	}
	return Failed
}

// Meter counts the runs of one handler or effect by their endings, and times some of them.
type Meter struct {
	Counts [endings]uint64
	Times  [endings]admin.Histogram
}

// Add adds another meter's readings.
func (m *Meter) Add(other *Meter) {
	for ending := range endings {
		m.Counts[ending] += other.Counts[ending]
		m.Times[ending].Add(other.Times[ending])
	}
}

// MeterName says what a Meter counts.
type MeterName struct {
	Message  string
	IsEffect bool
}
