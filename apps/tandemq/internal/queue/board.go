package queue

import (
	"container/list"
	"context"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
)

// tail is where a queue's stable messages end.
type tail struct {
	next    uint64
	segment uint64 // the last, if there is one
	size    int64
}

// notice is what a transaction that has become stable means for those who wait.
type notice struct {
	queue *Queue
	tail  tail
	wake  int
	dueIn time.Duration // until a lease or a delay runs out; zero if none will
}

// board is where a queue's readers and consumers wait. A message wakes every
// reader, but only one consumer.
type board struct {
	mutex   sync.Mutex
	tail    tail
	deleted bool
	grown   chan struct{} // nil unless a reader waits

	waiters list.List // of *waiter, oldest first
	alarm   *time.Timer
	alarmAt time.Time
}

// post takes notices in any order.
func (b *board) post(n notice) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if n.tail.next > b.tail.next {
		b.tail = n.tail
		b.wakeReaders()
	}
	b.wake(n.wake)
	if n.dueIn > 0 && b.waiters.Len() > 0 {
		b.setAlarm(n.dueIn)
	}
}

func (b *board) wakeReaders() {
	if b.grown != nil {
		close(b.grown)
		b.grown = nil
	}
}

func (b *board) wake(count int) {
	for ; count > 0 && b.waiters.Len() > 0; count-- {
		w, _ := b.waiters.Remove(b.waiters.Front()).(*waiter)
		w.place = nil
		w.wake()
	}
}

// setAlarm wakes one consumer, whose transaction sets the next.
func (b *board) setAlarm(in time.Duration) {
	at := time.Now().Add(in)
	if b.alarm != nil && !at.Before(b.alarmAt) {
		return
	} else if b.alarm != nil {
		b.alarm.Stop()
	}
	b.alarmAt, b.alarm = at, time.AfterFunc(in, func() {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		if b.alarmAt.Equal(at) {
			b.alarm = nil
		}
		b.wake(1)
	})
}

func (b *board) close() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.deleted = true
	b.wakeReaders()
	b.wake(b.waiters.Len())
}

func (b *board) waiting() int {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.waiters.Len()
}

func (b *board) end() tail {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.tail
}

// await waits until there is a message with a sequence, or has been.
func (b *board) await(ctx context.Context, sequence uint64) error {
	for {
		b.mutex.Lock()
		if b.grown == nil {
			b.grown = make(chan struct{})
		}
		next, deleted, grown := b.tail.next, b.deleted, b.grown
		b.mutex.Unlock()
		if deleted {
			return ErrNoQueue
		} else if next > sequence {
			return nil
		}
		if _, err := pace.Receive(ctx, grown); err != nil {
			return err
		}
	}
}
