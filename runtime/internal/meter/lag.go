// Package meter times and counts what a node does, for its status and its metrics.
package meter

import (
	"time"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/ring"
)

// Records that come within this fraction of the present lag share a time. So
// however long a stall lasts, it takes a few hundred samples.
const lagPrecision = 16

// Lag follows how far something is behind the last record.
type Lag struct {
	last, done uint64
	samples    ring.Queue[lagSample]
}

// lagSample dates the records that follow the sample before it, up to last.
type lagSample struct {
	last uint64
	at   time.Duration
}

// Track notes the last record, and the last that is done.
func (l *Lag) Track(last, done uint64, now time.Duration) {
	rewound := last < l.last // by a snapshot from the primary
	for l.samples.Len() > 0 && (rewound || l.samples.Front().last <= done) {
		l.samples.Pop()
	}
	l.last = last
	l.done = min(done, last)
	if done >= last {
		return
	}
	if count := l.samples.Len(); count > 0 {
		newest := l.samples.At(count - 1)
		if newest.last == last || now-newest.at <= (now-l.samples.Front().at)/lagPrecision {
			newest.last = last
			return
		}
	}
	l.samples.Push(lagSample{last, now})
}

// At returns how many records are not done, and the age of the oldest.
func (l *Lag) At(now time.Duration) admin.Lag {
	if l.samples.Len() == 0 {
		return admin.Lag{}
	}
	return admin.Lag{Records: l.last - l.done, Micros: (now - l.samples.Front().at).Microseconds()}
}
