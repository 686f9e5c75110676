package queue

import (
	"math"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/ledger"
	"github.com/tandem-platform/tandem/runtime/app"
)

const never = math.MaxInt64

// MaxDuration is the longest age or delay, so that adding one to a time cannot overflow.
const MaxDuration = 100 * 365 * 24 * time.Hour

// book is a queue's part of the ledger, within one transaction.
type book struct {
	tx       *app.Tx
	row      ledger.Queue
	now      int64
	settings *Settings

	wake   int     // how many waiting consumers may now find something
	others []*book // the other queues that the transaction has changed

	handsOver bool // consumers wait, so what is sent is kept in fresh
	fresh     window
}

func openBook(tx *app.Tx, row ledger.Queue) *book {
	setup, _ := row.Setup().Get()
	return &book{tx: tx, row: row, now: tx.Now().UnixNano(), settings: new(setup.Settings())}
}

func (b *book) openOther(row ledger.Queue) *book {
	other := openBook(b.tx, row)
	b.others = append(b.others, other)
	return other
}

func (b *book) describeSetup() *Setup {
	setup, _ := b.row.Setup().Get()
	return &Setup{setup.Settings(), setup.Identity(), setup.Created(), setup.Changed()}
}

func (b *book) tail() tail {
	t := tail{next: b.row.Next()}
	if _, last, found := b.row.Segments().Last(); found {
		t.segment, t.size = last.First(), last.Size()
	}
	return t
}

func (b *book) notice(q *Queue) notice {
	return notice{queue: q, tail: b.tail(), wake: b.wake, dueIn: b.until(b.nextDeadline())}
}

func (b *book) nextDeadline() int64 {
	if first, _, found := b.row.Deadlines().First(); found {
		return first.Due
	}
	return never
}

// until returns zero for never.
func (b *book) until(due int64) time.Duration {
	if due == never {
		return 0
	}
	return time.Duration(max(due-b.now, 1))
}

func (b *book) segmentID(first uint64) app.Segment {
	return app.Segment{Stream: b.row.Stream(), First: first}
}

// segmentOf returns the one that has a sequence, or else the first.
func (b *book) segmentOf(sequence uint64) ledger.Segment {
	for _, s := range b.row.Segments().Below(sequence + 1) {
		return s
	}
	_, first, _ := b.row.Segments().First()
	return first
}

// first returns the sequence of the oldest message that is stored, or of the next.
func (b *book) first() uint64 {
	if first, _, found := b.row.Segments().First(); found {
		return first
	}
	return b.row.Next()
}
