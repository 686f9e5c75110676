package queue

import (
	"container/list"
	"errors"
)

// waiter is a consumer's place in line.
//
// Once its own transaction has found nothing it is armed, and a sender's may then lease messages
// for it. So a message reaches a consumer in one record, and is never read back from the disk.
type waiter struct {
	want *Want
	wake func()

	// The board's mutex guards these.
	place  *list.Element // nil once it is woken or claimed
	armed  bool
	handed chan error // made when a sender claims it; it gets that transaction's outcome

	taking *taking // set by that transaction
}

// Await looks once, for a consumer that waits in its own way, and then calls sleep if it has found nothing.
// Wake, which must not block, is called once at most, and not after Await has returned. Sleep reports whether
// the consumer will look again. A consumer that gets nothing has had want.Finished cleared.
func (q *Queue) Await(want *Want, wake func(), sleep func() (again bool)) ([]Delivery, error) {
	w := q.board.enlist(want, wake) // first, so that it misses nothing
	got, err := q.receiveNow(want, w)
	if errors.Is(err, ErrLimit) {
		err = nil
	}
	again := len(got) == 0 && err == nil && sleep()
	if !q.board.leave(w, again) {
		return got, err
	} else if err := <-w.handed; err != nil {
		return nil, err
	}
	return q.finish(w.taking)
}

// handOver ends a sender's transaction. Once that has an outcome, each waiter that it returns must be handed that.
func (q *Queue) handOver(b *book) (served []*waiter) {
	wake := b.wake
	for b.fresh.at(b.row.Cursor()) != nil {
		w := q.board.claim()
		if w == nil {
			break
		}
		w.taking, served = &taking{book: b, want: &Want{Count: w.want.Count, Lease: w.want.Lease, By: w.want.By}, ahead: b.fresh}, append(served, w)
		if w.taking.run(); len(w.taking.taken) == 0 {
			break
		}
	}
	q.ahead.cursor.Store(b.row.Cursor())
	if b.wake = 0; b.row.Ready().Len() > 0 || b.row.Cursor() < b.row.Next() {
		b.wake = wake
	}
	return served
}

func (w *waiter) hand(outcome error) {
	w.wake()
	w.handed <- outcome
}

func (b *board) enlist(want *Want, wake func()) *waiter {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	w := &waiter{want: want, wake: wake}
	w.place = b.waiters.PushBack(w)
	return w
}

// arm is only for a lease, since a consumer may go at any moment.
func (b *board) arm(w *waiter) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	w.armed = !w.want.Delete && !w.want.Peek
}

// claim returns the first in line, if it is armed.
func (b *board) claim() *waiter {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if first := b.waiters.Front(); first != nil {
		if w, _ := first.Value.(*waiter); w.armed {
			b.waiters.Remove(first)
			w.place, w.handed = nil, make(chan error, 1)
			return w
		}
	}
	return nil
}

// leave reports whether a sender has claimed a waiter. If one that was woken will not look again, another is.
func (b *board) leave(w *waiter, looksAgain bool) (claimed bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if w.place != nil {
		b.waiters.Remove(w.place)
	} else if w.handed == nil && !looksAgain {
		b.wake(1)
	}
	return w.handed != nil
}
