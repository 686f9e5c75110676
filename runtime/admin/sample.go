package admin

import (
	"context"
	"net/http"
	"slices"
	"time"
)

// Sample is a node's counters and histograms at one moment, as served at GET /sample. Subtract two
// samples to get the rates and latencies of the time between them.
type Sample struct {
	StartedAt time.Time `json:"started_at"` // when the process started; subtract samples only if this is equal
	Status    Status    `json:"status"`     // without Stages, which Times replaces
	Times     Times     `json:"times"`
}

// Times is how long batches have spent in each of the Stages, and how long
// fsyncs have taken, since the process started.
type Times struct {
	Receive   Histogram `json:"receive"`
	Process   Histogram `json:"process"`
	Replicate Histogram `json:"replicate"`
	Release   Histogram `json:"release"`
	Fsync     Histogram `json:"fsync"`
}

// Sample returns the node's status and histograms.
func (n Node) Sample(ctx context.Context) (Sample, error) {
	return fetch[Sample](ctx, n, http.MethodGet, "/sample")
}

const µs, ms = time.Microsecond, time.Millisecond

var bounds = [...]time.Duration{
	2 * µs, 5 * µs, 10 * µs, 20 * µs, 50 * µs, 100 * µs, 200 * µs, 500 * µs,
	ms, 2 * ms, 5 * ms, 10 * ms, 20 * ms, 50 * ms, 100 * ms, 200 * ms, 500 * ms,
	time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second,
}

// Bounds returns the upper bound of each bucket of a [Histogram], except the last bucket, which has no
// bound.
func Bounds() []time.Duration { return slices.Clone(bounds[:]) }

// Histogram counts durations in fixed buckets. All histograms have the same buckets, so they can be
// added up.
type Histogram struct {
	Buckets [len(bounds) + 1]uint64 `json:"buckets"`
	Seconds float64                 `json:"seconds"` // the sum of the times
}

// Observe counts one duration.
func (h *Histogram) Observe(took time.Duration) {
	bucket, _ := slices.BinarySearch(bounds[:], took)
	h.Buckets[bucket]++
	h.Seconds += max(took, 0).Seconds()
}

// Add adds the counts of another histogram to h.
func (h *Histogram) Add(other Histogram) {
	for i, count := range other.Buckets {
		h.Buckets[i] += count
	}
	h.Seconds += other.Seconds
}

// Quantile estimates the q-quantile, for q from 0 to 1, of the durations that were counted since an
// earlier copy of h. It interpolates as Prometheus's histogram_quantile does. It returns false if no
// duration was counted.
func (h *Histogram) Quantile(q float64, earlier Histogram) (time.Duration, bool) {
	var counts [len(h.Buckets)]float64
	var total float64
	for i := range counts {
		counts[i] = float64(h.Buckets[i] - min(earlier.Buckets[i], h.Buckets[i]))
		total += counts[i]
	}
	rank, low := q*total, time.Duration(0)
	for i, high := range bounds {
		if counts[i] > 0 && rank <= counts[i] {
			return low + time.Duration(float64(high-low)*rank/counts[i]), true
		}
		rank, low = rank-counts[i], high
	}
	return low, total > 0
}
