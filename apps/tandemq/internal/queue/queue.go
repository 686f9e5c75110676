package queue

import (
	"encoding/binary"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/ledger"
	"github.com/tandem-platform/tandem/runtime/app"
)

// Queue is one queue, until it is deleted. Then its methods return ErrNoQueue, even if
// another takes its name.
type Queue struct {
	store  *Store
	name   string
	stream uint64
	setup  atomic.Pointer[Setup]

	board     board
	ahead     readAhead
	downloads downloads
	lastWait  atomic.Int64 // in nanoseconds
}

// Setup is what seldom changes about a queue.
type Setup struct {
	Settings
	Identity         uuid.UUID // differs from that of any other queue, anywhere
	Created, Changed time.Time
}

func newQueue(s *Store, b *book) *Queue {
	q := &Queue{store: s, name: b.row.Name(), stream: b.row.Stream()}
	q.setup.Store(b.describeSetup())
	q.board.tail = b.tail()
	q.ahead.cursor.Store(b.row.Cursor())
	return q
}

// Name returns the queue's.
func (q *Queue) Name() string { return q.name }

// Setup returns the queue's, without a transaction. The caller must not change it.
func (q *Queue) Setup() *Setup { return q.setup.Load() }

// MessageID returns the id of the message with a sequence, unless it has brought one in its envelope.
func (q *Queue) MessageID(sequence uint64) uuid.UUID {
	return uuid.NewSHA1(q.Setup().Identity, binary.BigEndian.AppendUint64(nil, sequence))
}

func (q *Queue) open(tx *app.Tx) (*book, error) {
	row, found := ledger.State(tx).Queues().Get(q.name)
	if !found || row.Stream() != q.stream {
		return nil, ErrNoQueue
	}
	return &book{tx: tx, row: row, now: tx.Now().UnixNano(), settings: &q.Setup().Settings}, nil
}

// change runs a transaction on the queue's book, and then tells those who wait of what it did.
func (q *Queue) change(work func(*book) error) error {
	var notices []notice
	err := q.store.term.Transact(func(tx *app.Tx) error {
		b, err := q.open(tx)
		if err == nil {
			err = work(b)
		}
		if err != nil {
			return err
		}
		notices = append(notices, b.notice(q))
		for _, other := range b.others {
			if to, err := q.store.Get(other.row.Name()); err == nil {
				notices = append(notices, other.notice(to))
			}
		}
		return nil
	})
	for i := 0; err == nil && i < len(notices); i++ {
		notices[i].queue.board.post(notices[i])
	}
	return err
}

// view lets readers have all the messages that work saw, though their sender may have yet to tell them.
func (q *Queue) view(work func(*book)) error {
	var seen tail
	err := q.store.term.View(func(tx *app.Tx) error {
		b, err := q.open(tx)
		if err == nil {
			work(b)
			seen = b.tail()
		}
		return err
	})
	if err == nil {
		q.board.post(notice{tail: seen})
	}
	return err
}

// Configure changes the settings, by a function that must not block.
func (q *Queue) Configure(edit func(*Settings) error) error {
	return q.change(func(b *book) error {
		setup, _ := b.row.Setup().Get()
		settings := setup.Settings()
		if err := edit(&settings); err != nil {
			return err
		} else if err := checkSettings(q.name, settings); err != nil {
			return err
		} else if settings.Ordered != b.settings.Ordered {
			return fmt.Errorf("%w settings: whether a queue is ordered cannot be changed", ErrInvalid)
		}
		setup.SetSettings(settings)
		setup.SetChanged(b.tx.Now())
		b.settings, b.wake = &settings, 1
		b.tidy()
		q.setup.Store(b.describeSetup())
		return nil
	})
}

// Purge deletes every message, for readers too, and forgets their DedupeKeys. Sequences go on from where they were.
func (q *Queue) Purge() (err error) {
	var purgedAt int64
	for done := false; err == nil && !done; {
		err = q.change(func(b *book) error {
			if purgedAt == 0 {
				purgedAt = b.now
				b.dropAll()
			}
			b.forgetOriginals(purgedAt+int64(DedupeWindow), maxSteps)
			oldest, remembered := b.oldestOriginal()
			done = b.removeDropped() && (!remembered || oldest.Sent > purgedAt)
			return nil
		})
	}
	return err
}

// Delete deletes the queue and its messages. One that has much in memory is first emptied, in steps.
func (q *Queue) Delete() error {
	for gone := false; !gone; {
		err := q.store.term.Transact(func(tx *app.Tx) error {
			b, err := q.open(tx)
			if err != nil {
				return err
			}
			b.dropAll()
			b.forgetOriginals(never, maxSteps)
			if gone = b.removeDropped() && b.row.Originals().Len() == 0; gone {
				b.timer().Cancel()
				ledger.State(tx).Queues().Delete(q.name)
				q.store.unregister(q)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	q.board.close()
	return nil
}
