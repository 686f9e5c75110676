package node

import (
	"time"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/ring"
)

// Records that come within this fraction of the present lag share a time. So
// however long a stall lasts, it takes a few hundred marks.
const lagPrecision = 16

// lag follows how far something is behind the last record.
type lag struct {
	last, done uint64
	marks      ring.Queue[lagMark]
}

// lagMark dates the records that follow the mark before it, up to last.
type lagMark struct {
	last uint64
	at   time.Duration
}

func (l *lag) track(last, done uint64, now time.Duration) {
	rewound := last < l.last // by a snapshot from the primary
	for l.marks.Len() > 0 && (rewound || l.marks.Front().last <= done) {
		l.marks.Pop()
	}
	l.last, l.done = last, min(done, last)
	if done >= last {
		return
	}
	if count := l.marks.Len(); count > 0 {
		if newest := l.marks.At(count - 1); newest.last == last || now-newest.at <= (now-l.marks.Front().at)/lagPrecision {
			newest.last = last
			return
		}
	}
	l.marks.Push(lagMark{last, now})
}

func (l *lag) at(now time.Duration) admin.Lag {
	if l.marks.Len() == 0 {
		return admin.Lag{}
	}
	return admin.Lag{Records: l.last - l.done, Micros: (now - l.marks.Front().at).Microseconds()}
}

func (n *Node) trackLags() {
	last := n.engine.Last().Seq
	held := last
	if n.feed != nil && n.feed.acked.Held > 0 {
		held = n.feed.acked.Held
	}
	n.unreplicated.track(last, held, n.steppedAt)
	n.unsynced.track(last, n.disk.synced, n.steppedAt)
}
