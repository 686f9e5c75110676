package queue

import (
	"cmp"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/ledger"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/segment"
	"github.com/tandem-platform/tandem/runtime/state"
)

// DedupeWindow is how long a Message.DedupeKey is remembered.
const DedupeWindow = 5 * time.Minute

// With its children's copies, one write must fit in a transaction.
const maxFanOutBytes = 24 << 20

// Message is one to be sent.
type Message struct {
	Body     []byte
	Envelope Envelope

	// Delay is in place of the queue's. An ordered queue has only its own, which applies as it is when a message's turn comes.
	Delay state.Optional[time.Duration]
	// DedupeKey, unless it is empty, makes this a repeat of any message that had it within DedupeWindow.
	DedupeKey string
}

// Sent says what became of a message.
type Sent struct {
	Sequence uint64 // for a repeat, the original's
	Repeat   bool
}

// outgoing is a message that is ready for a transaction.
type outgoing struct {
	draft   segment.Draft
	group   string
	expires int64
	delay   state.Optional[time.Duration]
	key     uuid.UUID
}

func prepare(messages []Message) (prepared []outgoing, bytes int, err error) {
	for i := range messages {
		m := &messages[i]
		var one Batch
		if err := one.SetEnvelope(&m.Envelope); err != nil {
			return nil, 0, err
		} else if err := one.Add(m.Body); err != nil {
			return nil, 0, err
		} else if bytes += one.Bytes(); bytes > MaxBatchBytes {
			return nil, 0, errBatchTooLarge
		}
		o := outgoing{group: m.Envelope.Group, expires: expiryOf(&m.Envelope), delay: m.Delay}
		for o.draft = range one.own.All() {
			break
		}
		if m.DedupeKey != "" {
			o.key = uuid.NewSHA1(uuid.Nil, []byte(m.DedupeKey))
		}
		prepared = append(prepared, o)
	}
	return prepared, bytes, nil
}

func expiryOf(e *Envelope) int64 {
	if e.Expires.IsZero() {
		return 0
	}
	return int64(max(e.Expires.Sub(time.Unix(0, 0)), 1)) // Sub saturates
}

// Send stores all of some messages, or none.
func (q *Queue) Send(messages ...Message) ([]Sent, error) {
	prepared, bytes, err := prepare(messages)
	if err = cmp.Or(err, q.store.checkDisk()); err != nil {
		return nil, err
	}
	sent := make([]Sent, len(messages))
	var served []*waiter
	err = q.change(func(b *book) error {
		children, err := b.openChildren(bytes, new(maxFanOutBytes))
		b.handsOver = q.board.waiting() > 0
		for i := 0; i < len(prepared) && err == nil; i++ {
			sent[i], err = b.sendOnce(&prepared[i], children)
		}
		if err == nil && len(b.fresh) > 0 {
			served = q.handOver(b)
		}
		return err
	})
	for _, w := range served {
		w.hand(err)
	}
	return sent, err
}

// openChildren takes from the transaction's room what it and they will need.
func (b *book) openChildren(bytes int, room *int) (children []*book, err error) {
	for _, row := range childrenOf(ledger.State(b.tx), b.row.Name()) {
		children = append(children, b.openOther(row))
	}
	if *room -= bytes * (1 + len(children)); *room < 0 {
		return nil, fmt.Errorf("%w: with a copy for each of %d children, it is over %d MiB", ErrTooLarge, len(children), maxFanOutBytes>>20)
	}
	return children, nil
}

func (b *book) sendOnce(o *outgoing, children []*book) (Sent, error) {
	sent := Sent{Sequence: b.row.Next()}
	if o.key != uuid.Nil {
		if original, repeat, err := b.remember(o.key); err != nil || repeat {
			return Sent{original, true}, err
		}
	}
	err := b.send(o)
	for i := 0; i < len(children) && err == nil; i++ {
		err = children[i].send(o)
	}
	return sent, err
}

func (b *book) send(o *outgoing) error {
	delay := min(o.delay.Or(b.settings.Delay), MaxDuration)
	if delay <= 0 || b.settings.Ordered {
		if place := b.store(o.draft, false); b.handsOver {
			b.fresh = append(b.fresh, &entry{o.draft.Run(), place, o.group, o.expires})
		}
		return nil
	} else if b.row.Delayed() >= MaxHeld && b.releaseDue() == 0 {
		return fmt.Errorf("%w: a queue may have %d delayed messages", ErrLimit, MaxHeld)
	}
	sequence := b.row.Next()
	stored := entry{place: b.store(o.draft, true), run: segment.Run{UnixNanos: b.now}, expires: o.expires}
	b.hide(b.hold(sequence, &stored), ledger.StandingDelayed, b.now+int64(delay))
	return nil
}

// remember notes that the next message has a key, unless a recent one had.
func (b *book) remember(key uuid.UUID) (original uint64, repeat bool, err error) {
	b.forgetOriginals(b.now, 2)
	if known, found := b.row.Originals().Get(key); found && b.now < known.Sent+int64(DedupeWindow) {
		return known.Sequence, true, nil
	} else if found {
		b.forgetOriginals(b.now, MaxOriginals) // it must go, and so must all before it
	} else if b.row.Originals().Len() >= MaxOriginals {
		return 0, false, fmt.Errorf("%w: a queue remembers %d deduplication ids", ErrLimit, MaxOriginals)
	}
	b.row.Originals().Put(key, ledger.Original{Sequence: b.row.Next(), Sent: b.now})
	b.row.OriginalOrder().Push(key)
	b.tidyBy(b.now + int64(DedupeWindow))
	return 0, false, nil
}

func (b *book) oldestOriginal() (oldest ledger.Original, found bool) {
	key, found := b.row.OriginalOrder().Front()
	if found {
		oldest, _ = b.row.Originals().Get(key)
	}
	return oldest, found
}

func (b *book) forgetOriginals(asOf int64, limit int) {
	for range limit {
		if oldest, found := b.oldestOriginal(); !found || asOf < oldest.Sent+int64(DedupeWindow) {
			return
		}
		key, _ := b.row.OriginalOrder().Pop()
		b.row.Originals().Delete(key)
	}
}
