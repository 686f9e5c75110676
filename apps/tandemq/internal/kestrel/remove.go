package kestrel

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
)

// applyTo empties or deletes a queue. One that is not there needs neither.
func (s *server) applyTo(name string, remove func(*queue.Queue) error) error {
	q, err := s.Store.Get(name)
	if err == nil {
		return ignoreNoQueue(remove(q))
	}
	// It may have gone in a transaction that is not yet stable.
	return s.Store.Sync()
}

func (s *server) flushAll() error {
	return queue.Each(s.Store.All(), func(_ int, q *queue.Queue) error { return ignoreNoQueue(q.Purge()) })
}

// flushExpired replies with how many items it has dropped from a queue, or from all if name is empty.
func (c *connection) flushExpired(name string) error {
	queues := slices.DeleteFunc(slices.Clone(c.Store.All()), func(q *queue.Queue) bool { return name != "" && q.Name() != name })
	var dropped atomic.Int64
	err := queue.Each(queues, func(_ int, q *queue.Queue) error {
		count, err := q.DropExpired()
		dropped.Add(int64(count))
		return ignoreNoQueue(err)
	})
	if err != nil {
		return err
	}
	return c.write(fmt.Appendf(nil, "%d\r\n", dropped.Load()))
}

func ignoreNoQueue(err error) error {
	if errors.Is(err, queue.ErrNoQueue) {
		return nil
	}
	return err
}
