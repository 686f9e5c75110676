package kestrel

import (
	"context"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
)

// await looks for an item until it has one, the time is up, or the client stops sending.
//
// It waits in a read, which is how it learns that the client has gone. The queue
// wakes it by making that read time out.
func (c *connection) await(ctx context.Context, q *queue.Queue, want *queue.Want, wait time.Duration) ([]queue.Delivery, error) {
	if c.woken == nil {
		c.woken = make(chan struct{}, 1)
	}
	for deadline := time.Now().Add(wait); ; {
		_ = c.conn.SetReadDeadline(deadline) // if it is closed, so is the read
		again := false
		got, err := q.Await(want, c.wake, func() bool {
			again = c.sleep(ctx, deadline, want.Delete)
			return again
		})
		select {
		case <-c.woken:
		default:
		}
		if len(got) > 0 || err != nil || !again {
			return got, err
		}
	}
}

func (c *connection) wake() {
	_ = c.conn.SetReadDeadline(time.Unix(1, 0)) // if it is closed, the read has ended
	c.woken <- struct{}{}
}

// sleep reports whether the connection has been woken in time, with its client still there.
// If the next item would be lost with the client, it makes sure.
func (c *connection) sleep(ctx context.Context, deadline time.Time, wouldLose bool) bool {
	var err error
	for err == nil && !c.in.isFull() {
		err = c.in.read()
	}
	if err != nil && !isTimeout(err) {
		return false
	}
	timeout := time.NewTimer(time.Until(deadline))
	defer timeout.Stop()
	select {
	case <-c.woken:
		return time.Now().Before(deadline) && (!wouldLose || !hasHungUp(c.conn))
	case <-timeout.C:
	case <-ctx.Done():
	}
	return false
}
