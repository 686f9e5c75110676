// Package load offers an open-loop load, and measures and shows its latency.
//
// Latency runs from when a message was meant to be sent, so a stall counts
// against every message that it delays, not just the one that met it.
package load

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// Flat out, messages are sent in bursts that share one reading of the clock.
	burstSize = 256
	// burstsKept must exceed the bursts that a sender can have unacked.
	burstsKept = 1 << 13
)

// Run is one spell of load. One goroutine calls Drive, and another Acked.
type Run struct {
	rate     float64
	duration time.Duration
	limit    uint64 // of messages
	start    time.Time
	bursts   [burstsKept]atomic.Int64
	sent     atomic.Uint64

	mutex   sync.Mutex
	acked   uint64
	ackedAt time.Duration
	gap     time.Duration
	latency *Histogram
	recent  *Histogram // nil until TakeLatency is called
}

// NewRun prepares to send rate messages a second for a time. A rate of 0 is flat out.
func NewRun(rate float64, duration time.Duration) *Run {
	return &Run{rate: rate, duration: duration, limit: math.MaxUint64, latency: NewHistogram()}
}

// NewCountedRun prepares to send count messages flat out, however long that takes.
func NewCountedRun(count uint64) *Run {
	return &Run{duration: math.MaxInt64, limit: count, latency: NewHistogram()}
}

// due returns when the message with i before it is meant to be sent.
func (r *Run) due(i uint64) time.Duration {
	if r.rate == 0 {
		return time.Duration(r.bursts[i/burstSize%burstsKept].Load())
	}
	return time.Duration(float64(i) / r.rate * float64(time.Second))
}

// Drive calls send for each message when it is due, with its number, from 0,
// and the time that it was due. It calls flush, unless that is nil, whenever
// no more are due. If sending falls behind, it still ends on time.
func (r *Run) Drive(ctx context.Context, send func(i uint64, due time.Time) error, flush func() error) error {
	r.mutex.Lock()
	r.start = time.Now()
	r.mutex.Unlock()
	pause, done := newSleeper()
	defer done()
	for i := uint64(0); ctx.Err() == nil; {
		now := time.Since(r.start)
		if now >= r.duration || i == r.limit {
			return nil
		}
		if r.rate == 0 {
			r.bursts[i/burstSize%burstsKept].Store(int64(now))
		} else if wait := r.due(i) - now; wait > 0 {
			pause(min(wait, 10*time.Millisecond))
			continue
		}
		due := r.start.Add(now)
		for end := min(i+burstSize, r.limit); i < end && (r.rate == 0 || r.due(i) <= now); i++ {
			if r.rate != 0 {
				due = r.start.Add(r.due(i))
			}
			if err := send(i, due); err != nil {
				return err
			}
		}
		r.sent.Store(i)
		if flush != nil {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}

// Acked reports that the first count messages have been acked.
func (r *Run) Acked(count uint64) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	now := time.Since(r.start)
	// A gap counts only while something was waiting.
	r.gap = max(r.gap, now-max(r.ackedAt, r.due(r.acked)))
	for r.ackedAt = now; r.acked < count; {
		same := uint64(1)
		if r.rate == 0 {
			same = min(count-r.acked, burstSize-r.acked%burstSize)
		}
		r.record(now-r.due(r.acked), int64(same))
		r.acked += same
	}
}

func (r *Run) record(latency time.Duration, count int64) {
	if r.latency.Record(latency, count); r.recent != nil {
		r.recent.Record(latency, count)
	}
}

// TakeLatency returns the times to the acks since its last call. The first call returns nil.
func (r *Run) TakeLatency() (recent *Histogram) {
	fresh := NewHistogram()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	recent, r.recent = r.recent, fresh
	return recent
}

// Progress is how far a run has got.
type Progress struct {
	Sent, Acked uint64
	LastAck     time.Duration // after the start
	LongestGap  time.Duration // between acks
}

// Progress may be called at any time.
func (r *Run) Progress() Progress {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return Progress{Sent: r.sent.Load(), Acked: r.acked, LastAck: r.ackedAt, LongestGap: r.gap}
}

// TakeGap returns the longest gap between acks since the last call.
func (r *Run) TakeGap() (gap time.Duration) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	gap, r.gap = r.gap, 0
	return gap
}

// Rate returns the messages acked per second.
func (p Progress) Rate() float64 {
	return float64(p.Acked) / max(p.LastAck, time.Microsecond).Seconds()
}

// Latency returns the time to each ack. The run must have ended.
func (r *Run) Latency() *Histogram { return r.latency }
