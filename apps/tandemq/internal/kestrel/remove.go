package kestrel

import (
	"errors"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/census"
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
	return census.Each(s.Store.All(), func(_ int, q *queue.Queue) error { return ignoreNoQueue(q.Purge()) })
}

func ignoreNoQueue(err error) error {
	if errors.Is(err, queue.ErrNoQueue) {
		return nil
	}
	return err
}
