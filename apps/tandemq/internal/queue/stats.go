package queue

import (
	"errors"
	"io"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/ledger"
	"github.com/tandem-platform/tandem/runtime/app"
)

// Stats is a queue at one moment. A message that has expired is counted until a consumer or retention reaches it.
type Stats struct {
	First, Next uint64 // of the oldest message that readers can get, and of the one to come
	Bytes       int64
	Segments    int

	Waiting, InFlight, Delayed uint64 // for consumers
	Waiters                    int    // consumers that wait for a message
	Skipped                    uint64 // messages that have been lost to damage

	oldest uint64 // that consumers have yet to delete, or Next
}

func (b *book) stats() Stats {
	s := Stats{First: b.first(), Next: b.row.Next(), Bytes: b.row.Bytes(), Segments: b.row.Segments().Len(), oldest: b.row.Cursor()}
	s.InFlight, s.Delayed = uint64(b.row.Leased()), uint64(b.row.Delayed())
	s.Skipped = b.row.Skipped()
	s.Waiting = s.Next - b.row.Cursor() - b.row.Aside() + uint64(b.backlog())
	if held, _, found := b.row.Held().First(); found {
		s.oldest = min(s.oldest, held)
	}
	return s
}

// Stats returns the queue's.
func (q *Queue) Stats() (s Stats, err error) {
	var unread uint64
	for overdue := true; overdue && err == nil; {
		err = q.view(func(b *book) { s, unread, overdue = b.stats(), b.row.Next()-b.row.Cursor(), b.nextDeadline() <= b.now })
		if err == nil && overdue {
			err = q.change(func(b *book) error {
				overdue = b.releaseDue() == maxSteps
				s, unread = b.stats(), b.row.Next()-b.row.Cursor()
				return nil
			})
		}
	}
	if settings := q.Setup(); err == nil && settings.Ordered && settings.Delay > 0 {
		var undue uint64
		undue, err = q.SequenceAt(time.Now().Add(-settings.Delay))
		if errors.Is(err, ErrDamaged) { // which must not hide the stats of all the queues
			undue = s.Next
			err = nil
		}
		s.Delayed = min(s.Next-min(undue, s.Next), unread)
		s.Waiting -= s.Delayed
	}
	s.Waiters = q.board.waiting()
	return s, err
}

// Oldest returns when the oldest message that consumers had yet to delete, as of some stats,
// was sent; or zero if there was none. It may read the disk.
func (q *Queue) Oldest(s Stats) (sent time.Time, err error) {
	if s.Waiting+s.InFlight+s.Delayed == 0 {
		return sent, nil
	}
	r := q.Read(s.oldest)
	defer r.Release()
	run, err := r.Next()
	switch {
	case errors.Is(err, io.EOF):
		return sent, nil
	case errors.Is(err, ErrDamaged): // it is no older than its segment
		err = q.view(func(b *book) {
			if b.row.Segments().Len() > 0 {
				sent = time.Unix(0, b.segmentOf(s.oldest).Began()).UTC()
			}
		})
		return sent, err
	}
	return run.Time(), err
}

// Total returns a gauge that adds up one figure of all the queues. The stats that it reads lack Waiters.
func Total(figure func(Stats) uint64) func(*app.Tx) float64 {
	return func(tx *app.Tx) (sum float64) {
		for _, row := range ledger.State(tx).Queues().All() {
			sum += float64(figure((&book{row: row}).stats()))
		}
		return sum
	}
}
