package fabric

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sort"
	"sync"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
)

// An outlet keeps up to this much unconfirmed; then adding waits.
const windowBytes = 4 << 20

// outlet writes one publisher's messages to a topic, each once if that is a log.
// One Write is under way at a time, and takes all that came during the last.
type outlet struct {
	channel *Channel
	outage  outage
	tail    transport.Position // the publisher's last message in the topic, when the outlet was made
	onHeld  func(transport.Position)
	// checkTail, if it is set, may refuse the tail that is found after a failure.
	checkTail func(transport.Position) error

	stop    context.CancelCauseFunc
	stopped chan struct{}

	mutex      sync.Mutex
	changed    sync.Cond
	stamp      stamp // of the last message added
	scratch    []byte
	backlog    backlog
	held, last transport.Position
	trouble    error // since the last success
	err        error // why it has ended
}

// newOutlet waits until the broker answers. The caller must start it.
func (c *Channel) newOutlet(ctx context.Context, publisher string, log *slog.Logger) (*outlet, Writer, error) {
	o := &outlet{channel: c, outage: outage{log: log, what: "publish"}, stamp: stamp{publisher: []byte(publisher)}, stopped: make(chan struct{})}
	o.changed.L = &o.mutex
	w, err := o.openWriter(ctx)
	if err == nil {
		o.tail = w.Tail()
	}
	return o, w, err
}

func (o *outlet) openWriter(ctx context.Context) (Writer, error) {
	return open(ctx, &o.outage, func(ctx context.Context) (Writer, error) {
		return o.channel.topic.NewWriter(ctx, string(o.stamp.publisher))
	})
}

func (o *outlet) start(ctx context.Context, w Writer) {
	ctx, o.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	go func() {
		defer close(o.stopped)
		err := o.run(ctx, w)
		o.mutex.Lock()
		defer o.mutex.Unlock()
		o.err = cmp.Or(context.Cause(ctx), err)
		o.changed.Broadcast()
	}()
}

func (o *outlet) close() {
	o.stop(client.ErrClosed)
	<-o.stopped
}

func (o *outlet) run(ctx context.Context, w Writer) error {
	for tail := w.Tail(); ; {
		err := o.use(ctx, w, tail)
		w.Close()
		if errors.Is(err, ErrTooLarge) {
			return err
		} else if err = o.outage.pause(ctx, err); err != nil {
			return err
		} else if w, err = o.openWriter(ctx); err != nil {
			return err
		}
		tail = w.Tail()
		if o.checkTail != nil {
			if err := o.checkTail(tail); err != nil {
				w.Close()
				return err
			}
		}
	}
}

// use writes whatever comes after tail, until that fails.
func (o *outlet) use(ctx context.Context, w Writer, tail transport.Position) error {
	for {
		batch, err := o.take(ctx)
		if err != nil {
			return err
		}
		held := sort.Search(len(batch), func(i int) bool { return batch[i].Position.After(tail) })
		if held == 0 {
			held, err = w.Write(ctx, batch)
		}
		if errors.Is(err, ErrTooLarge) {
			err = fmt.Errorf("message %v has %d bytes, and none after it can go until it has: %w", batch[held].Position, len(batch[held].Body), err)
		}
		o.confirm(batch[:held], err)
		if err != nil {
			return err
		}
	}
}

func (o *outlet) take(ctx context.Context) ([]Outgoing, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	err := o.await(ctx, func() bool { return o.backlog.bytes > 0 })
	return o.backlog.waiting(), err
}

func (o *outlet) confirm(held []Outgoing, trouble error) {
	if len(held) > 0 {
		o.onHeld(held[len(held)-1].Position) // first, so that it has run by the time that a flush returns
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.trouble = trouble
	if len(held) > 0 {
		o.held = held[len(held)-1].Position
		o.backlog.drop(len(held))
	}
	o.changed.Broadcast()
}

// add queues a copy of a message. One with no position gets that after the last.
func (o *outlet) add(ctx context.Context, m transport.Message) error {
	partition := o.channel.routing.Partition(m.Type, m.Payload)
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.backlog.bytes >= windowBytes {
		if err := o.await(ctx, func() bool { return o.backlog.bytes < windowBytes }); err != nil {
			return err
		}
	}
	if o.err != nil {
		return o.err
	} else if o.backlog.bytes == 0 {
		o.changed.Broadcast()
	}
	if m.Position.Seq == 0 {
		m.Position = transport.Position{Epoch: o.last.Epoch, Seq: o.last.Seq + 1}
	}
	o.last, o.stamp.position = m.Position, m.Position
	o.scratch = o.channel.appendBody(o.scratch[:0], &o.stamp, m)
	o.backlog.add(Outgoing{o.scratch, m.Position, partition})
	return nil
}

func (o *outlet) flush(ctx context.Context) error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	last := o.last
	err := o.await(ctx, func() bool { return !last.After(o.held) })
	if err != nil && o.err == nil && o.trouble != nil {
		return fmt.Errorf("%w; the last failure was: %w", err, o.trouble)
	}
	return err
}

// state returns whether the broker holds all, and why the outlet has ended if it has.
func (o *outlet) state() (idle bool, err error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.backlog.bytes == 0, o.err
}

// await waits, with the mutex held, until done reports true.
func (o *outlet) await(ctx context.Context, done func() bool) error {
	if done() {
		return nil
	}
	defer context.AfterFunc(ctx, func() {
		o.mutex.Lock()
		defer o.mutex.Unlock()
		o.changed.Broadcast()
	})()
	for !done() {
		if err := cmp.Or(o.err, context.Cause(ctx)); err != nil {
			return err
		}
		o.changed.Wait()
	}
	return nil
}
