package kestrel

import (
	"context"
	"errors"
	"strconv"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/transport/secure"
)

// openItem is one that a client has got with /open, and has yet to close. It may have one on each queue.
type openItem struct {
	queue   *queue.Queue
	receipt queue.Receipt
}

func (c *connection) get(ctx context.Context, r *request) error {
	c.gets.Add(1)
	switch {
	case r.abort:
		return c.confirm(r, "END\r\n", c.abort(r.queue))
	case r.close && !r.open:
		return c.confirm(r, "END\r\n", c.close(r.queue))
	case c.open[r.queue].queue != nil && !r.close && !r.peek:
		return mistake("close or abort the open item first")
	}
	got, err := c.fetch(ctx, r)
	if got == nil {
		return c.confirm(r, "END\r\n", ignoreNoQueue(err))
	}
	return c.writeValue(r, got)
}

func (c *connection) fetch(ctx context.Context, r *request) (*queue.Delivery, error) {
	q, err := c.Store.Get(r.queue)
	if errors.Is(err, queue.ErrNoQueue) && c.grant.Scopes.Has(secure.Write) {
		q, _, err = c.Store.Create(r.queue, queue.Settings{})
	}
	if err != nil {
		return nil, err
	}
	want := queue.Want{Lease: queue.WhileConnected, Delete: !r.open && !r.peek, Peek: r.peek, By: c.name}
	if open := c.open[r.queue]; r.close && open.queue == q {
		want.Finished = open.receipt
	} else if r.close {
		if err := c.close(r.queue); err != nil {
			return nil, err
		}
	}
	var got []queue.Delivery
	if r.wait > 0 {
		got, err = c.await(ctx, q, &want, r.wait)
	} else {
		got, err = q.Receive(ctx, want)
	}
	if r.close && ignoreNoQueue(err) == nil {
		delete(c.open, r.queue)
	}
	if len(got) == 0 {
		return nil, err
	} else if !want.Delete && !want.Peek {
		c.open[r.queue] = openItem{q, got[0].Receipt}
	}
	return &got[0], nil
}

func (c *connection) close(name string) (err error) {
	if open, found := c.open[name]; found {
		_, err = open.queue.Acknowledge(open.receipt)
	}
	err = ignoreNoQueue(err)
	if err == nil {
		delete(c.open, name)
	}
	return err
}

func (c *connection) abort(name string) (err error) {
	if open, found := c.open[name]; found {
		_, err = open.queue.Renew(queue.Renewal{Receipt: open.receipt})
	}
	delete(c.open, name)
	return ignoreNoQueue(err)
}

func (c *connection) writeValue(r *request, d *queue.Delivery) error {
	const (
		ending   = "\r\nEND\r\n"
		overhead = len("VALUE  4294967295 1048576 18446744073709551615\r\n" + ending)
	)
	var reply []byte
	if size := overhead + len(r.queue) + len(d.Body); size <= bufferBytes {
		buffer, _ := buffers.Get().(*[bufferBytes]byte)
		defer buffers.Put(buffer)
		reply = buffer[:0]
	} else {
		reply = make([]byte, 0, size)
	}
	reply = append(append(append(reply, "VALUE "...), r.queue...), ' ')
	reply = append(strconv.AppendUint(reply, uint64(d.Envelope.Flags), 10), ' ')
	reply = strconv.AppendInt(reply, int64(len(d.Body)), 10)
	if r.verb == "gets" { // its reply has a number that is unique to the item
		reply = strconv.AppendUint(append(reply, ' '), d.Sequence, 10)
	}
	reply = append(reply, "\r\n"...)
	return c.write(append(append(reply, d.Body...), ending...))
}
