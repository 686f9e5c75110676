package queue

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"time"

	"github.com/google/uuid"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/segment"
)

// WhileConnected is a lease that never runs out, but ends with the primary's term.
const WhileConnected = time.Duration(math.MaxInt64)

// errNothing undoes a transaction that has changed nothing, so that it needs no record.
var errNothing = errors.New("nothing to take")

// Want says what a consumer asks for.
type Want struct {
	Count int           // at most, though it may get fewer than there are; zero means one
	Wait  time.Duration // for the first, if there is none
	Lease time.Duration // for which the messages are kept from other consumers

	Delete bool // in place of a lease, so a message is lost if the consumer never gets it
	Peek   bool // at one message, which stays where it is

	Finished Receipt // unless it is zero, it is acknowledged first, in the same transaction

	By string // who asks, for monitoring
}

// Delivery is a message that a consumer has got.
type Delivery struct {
	Receipt
	Body     []byte // it may be shared, so it must not be changed
	Envelope Envelope

	Sent, FirstReceived time.Time
}

// Receipt names one lease of a message.
type Receipt struct {
	Sequence uint64
	Receives uint32 // counting this one
}

// LastWait returns how long the last message that a consumer got from this primary had waited.
func (q *Queue) LastWait() time.Duration { return time.Duration(q.lastWait.Load()) }

// IDOf returns a message's id, which it keeps if it is moved.
func (q *Queue) IDOf(d *Delivery) uuid.UUID {
	if d.Envelope.ID != uuid.Nil {
		return d.Envelope.ID
	}
	return q.MessageID(d.Sequence)
}

// Receive gives a consumer the oldest messages that it may have, or none if its wait or its
// context ends first. With MaxHeld leased, and no wait, it returns an ErrLimit.
func (q *Queue) Receive(ctx context.Context, want Want) ([]Delivery, error) {
	if want.Wait <= 0 {
		return q.receiveNow(&want, nil)
	}
	timeout := time.NewTimer(want.Wait)
	defer timeout.Stop()
	for {
		woken, again := make(chan struct{}), false
		got, err := q.Await(&want, func() { close(woken) }, func() bool {
			select {
			case <-woken:
				again = ctx.Err() == nil
			case <-timeout.C:
			case <-ctx.Done():
			}
			return again
		})
		if len(got) > 0 || err != nil || !again {
			return got, err
		}
	}
}

// receiveNow clears want.Finished once that is done. If it finds nothing, a waiter may then be handed something.
func (q *Queue) receiveNow(want *Want, w *waiter) ([]Delivery, error) {
	if want.Count = max(want.Count, 1); want.Peek {
		want.Count = 1
	}
	for {
		t, err := q.take(want, w)
		if err != nil {
			return nil, err
		}
		want.Finished = Receipt{}
		switch got, err := q.finish(t); {
		case len(got) > 0, err != nil:
			return got, err
		case t.unfinished, len(t.dead)+len(t.taken) > 0:
		case t.full:
			return nil, fmt.Errorf("%w: a queue may have %d messages in flight", ErrLimit, MaxHeld)
		default:
			return nil, nil
		}
	}
}

// DropExpired drops the expired messages at the front of the queue, as the next consumer would, and returns how many.
func (q *Queue) DropExpired() (count int, err error) {
	for {
		t, err := q.take(&Want{Count: 1, Peek: true}, nil)
		if err != nil {
			return count, err
		}
		count += t.expired
		if !t.unfinished {
			return count, nil
		}
	}
}

// finish does what a transaction could not, since it needs the disk.
func (q *Queue) finish(t *taking) (got []Delivery, err error) {
	if len(t.dead) > 0 {
		err = q.bury(t.dead)
	}
	got, readErr := q.deliver(t.taken, t.want)
	if len(got) > 0 {
		return got, nil
	}
	return nil, errors.Join(err, readErr)
}

func (q *Queue) take(want *Want, w *waiter) (*taking, error) {
	q.ahead.demand.Add(int64(want.Count))
	defer q.ahead.demand.Add(-int64(want.Count))
	unread := q.ahead.fill(q) // held messages may be readable all the same
	t := &taking{want: want}
	var seen notice
	err := q.change(func(b *book) error {
		t.book, t.ahead = b, q.ahead.window()
		t.run()
		q.ahead.cursor.Store(b.row.Cursor())
		if w != nil && len(t.taken)+len(t.dead) == 0 && !t.unfinished && !t.full {
			q.board.arm(w)
		}
		if seen = (notice{tail: b.tail(), dueIn: b.until(t.due)}); !t.changed {
			seen.wake = b.wake
			return errNothing
		}
		return nil
	})
	if err != nil && !errors.Is(err, errNothing) {
		return nil, err
	}
	q.board.post(seen) // the sender of what it lacked may have yet to
	if t.unfinished && !t.changed && len(t.taken) == 0 {
		return t, unread
	}
	return t, nil
}

// deliver reads what has been taken. It leaves out what retention has dropped since, and gives back what cannot be read.
func (q *Queue) deliver(picked []taken, want *Want) (got []Delivery, err error) {
	var held, unread []Receipt
	for _, m := range picked {
		if err != nil && m.held && q.Setup().Ordered { // it may be of the same group
			unread = append(unread, Receipt{m.sequence, m.receives})
			continue
		}
		d, readErr := q.load(m)
		if readErr != nil && m.held {
			unread = append(unread, Receipt{m.sequence, m.receives})
		}
		if readErr == nil {
			got = append(got, d)
		} else if err == nil && (!errors.Is(readErr, fs.ErrNotExist) || q.keeps(m.sequence)) {
			err = readErr
		}
		if readErr == nil && m.held && want.Delete {
			held = append(held, d.Receipt)
		}
	}
	if len(unread) > 0 {
		if err := q.giveBack(unread); err != nil {
			return nil, err
		}
	}
	if len(held) > 0 {
		if _, err := q.Acknowledge(held...); err != nil {
			return nil, err
		}
	}
	for i := 0; i < len(got) && !want.Peek; i++ {
		q.lastWait.Store(int64(time.Since(got[i].Sent)))
		q.NoteDownload(got[i].Sequence, 1, got[i].Sent, want.By)
	}
	return got, err
}

func (q *Queue) keeps(sequence uint64) (kept bool) {
	return q.view(func(b *book) { kept = sequence >= b.first() }) == nil && kept
}

func (q *Queue) load(m taken) (d Delivery, err error) {
	e := m.entry
	if e == nil {
		e = new(entry)
		if e.run, err = readBlock(q, m.place, segment.ParseRun); err != nil {
			return d, err
		}
	}
	d = Delivery{Receipt: Receipt{m.sequence, m.receives}, Body: e.run.Body(m.sequence), Sent: e.run.Time()}
	if m.receives > 0 {
		d.FirstReceived = time.Unix(0, m.firstReceived).UTC()
	}
	d.Envelope, err = EnvelopeOf(e.run)
	return d, err
}

// bury moves messages to the queue's dead letters.
func (q *Queue) bury(dead []taken) error {
	to, err := q.store.Get(q.Setup().DeadLetters)
	for i := 0; i < len(dead) && err == nil; i++ {
		var d Delivery
		if d, err = q.load(dead[i]); err == nil {
			e := d.Envelope
			e.ID, e.DiedIn, e.Receives, e.Expires = q.IDOf(&d), q.name, e.Receives+d.Receives, time.Time{}
			if e.DedupeID != "" {
				e.DedupeID = e.ID.String() // as SQS has it
			}
			if e.FirstSent.IsZero() {
				e.FirstSent = d.Sent
			}
			_, err = q.Move(d.Receipt, to, Message{Body: d.Body, Envelope: e})
		}
	}
	if errors.Is(err, ErrNoQueue) || errors.Is(err, fs.ErrNotExist) {
		return nil // the rest come back when their leases run out, if they are still kept
	}
	return err
}
