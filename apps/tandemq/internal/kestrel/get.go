package kestrel

import (
	"context"
	"errors"
	"strconv"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/transport/secure"
)

// openItem is one that a client has got with /open, and has yet to close. The zero value is none.
type openItem struct {
	queue   *queue.Queue
	receipt queue.Receipt
}

func (c *connection) get(ctx context.Context, r *request) error {
	c.gets.Add(1)
	switch {
	case r.abort:
		return c.confirm(r, "END\r\n", c.abort())
	case r.close && !r.open:
		return c.confirm(r, "END\r\n", c.close())
	case c.open.queue != nil && !r.close && !r.peek:
		return mistake("close or abort the open item first")
	}
	got, err := c.fetch(ctx, r)
	if got == nil {
		return c.confirm(r, "END\r\n", ignoreNoQueue(err))
	}
	return c.writeValue(r.queue, got)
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
	if r.close && c.open.queue == q {
		want.Finished = c.open.receipt
	} else if r.close {
		if err := c.close(); err != nil {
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
		c.open = openItem{}
	}
	if len(got) == 0 {
		return nil, err
	} else if !want.Delete && !want.Peek {
		c.open = openItem{q, got[0].Receipt}
	}
	return &got[0], nil
}

func (c *connection) close() (err error) {
	if c.open.queue != nil {
		_, err = c.open.queue.Acknowledge(c.open.receipt)
	}
	if err = ignoreNoQueue(err); err == nil {
		c.open = openItem{}
	}
	return err
}

func (c *connection) abort() (err error) {
	if c.open.queue != nil {
		_, err = c.open.queue.Renew(queue.Renewal{Receipt: c.open.receipt})
	}
	c.open = openItem{}
	return ignoreNoQueue(err)
}

func (c *connection) writeValue(name string, d *queue.Delivery) error {
	const (
		ending   = "\r\nEND\r\n"
		overhead = len("VALUE  4294967295 1048576\r\n" + ending)
	)
	var reply []byte
	if size := overhead + len(name) + len(d.Body); size <= bufferBytes {
		buffer, _ := buffers.Get().(*[bufferBytes]byte)
		defer buffers.Put(buffer)
		reply = buffer[:0]
	} else {
		reply = make([]byte, 0, size)
	}
	reply = append(append(append(reply, "VALUE "...), name...), ' ')
	reply = append(strconv.AppendUint(reply, uint64(d.Envelope.Flags), 10), ' ')
	reply = append(strconv.AppendInt(reply, int64(len(d.Body)), 10), "\r\n"...)
	return c.write(append(append(reply, d.Body...), ending...))
}
