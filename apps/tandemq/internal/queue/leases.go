package queue

import (
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/ledger"
	"github.com/tandem-platform/tandem/runtime/state"
)

// Found is what a receipt was found to be.
type Found int

// What a receipt can be.
const (
	Current Found = iota // its lease had not run out
	Lapsed               // its lease had, and the message may have had another since
	Gone                 // the message had been deleted
)

func (b *book) find(r Receipt) (ledger.Held, Found) {
	h, found := b.row.Held().Get(r.Sequence)
	switch {
	case !found || r.Receives == 0 || r.Receives > h.Receives():
		return h, Gone
	case r.Receives < h.Receives() || h.Standing() != ledger.StandingLeased || h.Due() <= b.now:
		return h, Lapsed
	}
	return h, Current
}

// Acknowledge deletes messages, so that none is delivered again. A lease that has lapsed will do, except in
// an ordered queue, where another consumer may be at work on the group.
func (q *Queue) Acknowledge(receipts ...Receipt) ([]Found, error) {
	results := make([]Found, len(receipts))
	return results, q.change(func(b *book) error {
		for i, r := range receipts {
			var h ledger.Held
			if h, results[i] = b.find(r); results[i] == Current || results[i] == Lapsed && !b.settings.Ordered {
				b.remove(h)
			}
		}
		b.noteConsumed()
		return nil
	})
}

// Renewal is a new end for a lease.
type Renewal struct {
	Receipt
	Lease time.Duration // from now; zero gives the message back, ahead of those that have never been received

	// EvenIfLapsed lets an old receipt change the lease too, unless the queue is ordered or a connection holds the message.
	EvenIfLapsed bool
}

// Renew changes the leases that are Current.
func (q *Queue) Renew(renewals ...Renewal) ([]Found, error) {
	results := make([]Found, len(renewals))
	return results, q.change(func(b *book) error {
		for i, r := range renewals {
			h, found := b.find(r.Receipt)
			results[i] = found
			mayTakeOver := found == Lapsed && r.EvenIfLapsed && !b.settings.Ordered && (h.Standing() == ledger.StandingWaiting || h.Due() != never)
			switch {
			case found != Current && !mayTakeOver:
			case r.Lease <= 0:
				b.release(h)
			default:
				b.unhide(h)
				b.hide(h, ledger.StandingLeased, b.deadline(r.Lease))
			}
		}
		return nil
	})
}

// A message that could not be read is offered again after this long. Meanwhile consumers get the others.
const rereadDelay = 250 * time.Millisecond

// giveBack ends the leases of messages that no consumer has got, and so none would end. They do not count as receives.
func (q *Queue) giveBack(receipts []Receipt) error {
	return q.change(func(b *book) error {
		for _, r := range receipts {
			if h, found := b.find(r); found == Current {
				h.SetReceives(h.Receives() - 1)
				b.unhide(h)
				b.hide(h, ledger.StandingLeased, b.deadline(rereadDelay))
			}
		}
		return nil
	})
}

// Move deletes a message and sends one to another queue in its place, in one step, if its lease
// is Current. The new one has no delay, is never a repeat, and is not copied to children.
func (q *Queue) Move(r Receipt, to *Queue, m Message) (found Found, err error) {
	m.Delay = state.Some[time.Duration](0)
	prepared, _, err := prepare([]Message{m})
	if err != nil {
		return found, err
	}
	err = q.change(func(b *book) error {
		target, err := to.open(b.tx)
		if err != nil {
			return err
		}
		var h ledger.Held
		if h, found = b.find(r); found != Current {
			return nil
		}
		b.remove(h)
		b.noteConsumed()
		b.others = append(b.others, target)
		return target.send(&prepared[0])
	})
	return found, err
}
