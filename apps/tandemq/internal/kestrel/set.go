package kestrel

import (
	"bytes"
	"context"
	"errors"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
)

// sets is consecutive sets of one queue, which are stored together.
type sets struct {
	queue    string
	messages []queue.Message
	replies  int
	sync     bool
}

func (s *sets) add(r *request, item []byte) {
	s.messages, s.sync = append(s.messages, queue.Message{Body: item, Envelope: r.envelope()}), s.sync || r.sync
	if !r.noReply {
		s.replies++
	}
}

// gather adds the sets that have arrived whole, and returns what is left. It leaves errors for their turn.
func (s *sets) gather(unread []byte) []byte {
	for {
		line, rest, found := cutLine(unread)
		if !found {
			return unread
		}
		r, err := parse(string(line))
		if err != nil || r.verb != "set" || r.queue != s.queue {
			return unread
		}
		item, rest, found := cutItem(rest, r.size)
		if !found {
			return unread
		}
		s.add(&r, item)
		unread = rest
	}
}

func (c *connection) set(ctx context.Context, first *request) error {
	replies, err := c.receiveSets(ctx, first)
	if c.in.discharge(); err != nil || replies == 0 {
		return err
	}
	return c.write(bytes.Repeat([]byte("STORED\r\n"), replies))
}

func (c *connection) receiveSets(ctx context.Context, first *request) (replies int, err error) {
	item, err := c.in.item(ctx, first.size)
	if err != nil {
		return 0, err
	}
	batch := sets{queue: first.queue}
	batch.add(first, item)
	c.in.unread = batch.gather(c.in.unread)
	c.sets.Add(int64(len(batch.messages)))
	return batch.replies, c.store(&batch)
}

func (s *server) store(batch *sets) error {
	for {
		q, err := s.Store.Use(batch.queue, queue.Settings{})
		if err == nil {
			_, err = q.Send(batch.messages...)
		}
		if errors.Is(err, queue.ErrNoQueue) {
			continue // it has just been deleted
		} else if err != nil {
			return err
		}
		if s.stored.Add(int64(len(batch.messages))); batch.sync {
			return s.Store.Sync()
		}
		return nil
	}
}
