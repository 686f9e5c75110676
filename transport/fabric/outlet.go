package fabric

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sort"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
)

const (
	// An outlet keeps up to this much unconfirmed; then adding waits.
	windowBytes = 4 << 20

	// A Retainer that has been idle for this long is opened again before it writes. Otherwise
	// a dead connection, and a last message that has expired, would leave that write in doubt.
	staleWriter = 10 * time.Minute

	clockSkew = time.Hour
)

var errStale = errors.New("the writer has been idle")

// outlet writes one publisher's messages to a topic, each once if that is a log.
// One Write is under way at a time, and takes all that came during the last.
type outlet struct {
	channel *Channel
	outage  outage
	tail    transport.Position // the publisher's last message in the topic, when the outlet was made
	onHeld  func(transport.Position)
	// checkTail, if it is set, may refuse the tail that is found after a failure.
	checkTail func(transport.Position) error

	ration    ration
	writtenAt time.Time // when the last Write began, or the Writer was opened

	stop    context.CancelCauseFunc
	stopped chan struct{}

	mutex      sync.Mutex
	changed    sync.Cond
	stamp      stamp // of the last message added
	scratch    []byte
	checkpoint checkpoint
	backlog    backlog
	held, last transport.Position
	trouble    error // since the last success
	err        error // why it has ended
}

// newOutlet waits until the broker answers. The caller must start it. A new publisher has never written.
func (c *Channel) newOutlet(ctx context.Context, publisher string, isNew bool, log *slog.Logger) (*outlet, Writer, error) {
	o := &outlet{
		channel: c, outage: outage{log: log, what: "publish"}, stamp: stamp{publisher: []byte(publisher)},
		ration: firstRationBytes, stopped: make(chan struct{}),
	}
	o.changed.L = &o.mutex
	w, err := o.openWriter(ctx, !isNew)
	if err == nil {
		o.tail = w.Tail()
		o.noteWriter(w)
	}
	return o, w, err
}

// openWriter searches for a tail that the log has forgotten, if there may be writes that the outlet does not know of.
func (o *outlet) openWriter(ctx context.Context, search bool) (Writer, error) {
	return open(ctx, &o.outage, func(brief context.Context) (Writer, error) {
		w, err := o.channel.topic.NewWriter(brief, string(o.stamp.publisher))
		searcher, can := w.(Searcher)
		if err != nil || !can || !search || w.Tail().Seq != 0 {
			return w, err
		}
		var since time.Time
		if !o.writtenAt.IsZero() {
			since = o.writtenAt.Add(-clockSkew)
		}
		o.outage.log.Info("the broker has no position for the publisher, so the topic will be searched for its last message")
		err = searcher.SearchTail(ctx, since)
		if err != nil {
			w.Close()
			return nil, err
		}
		return w, nil
	})
}

func (o *outlet) noteWriter(w Writer) {
	o.writtenAt = time.Now()
	o.noteCheckpoint(w, w.Tail())
}

func (o *outlet) noteCheckpoint(w Writer, through transport.Position) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.checkpoint.horizon = retentionOf(w).Latest
	if through.After(o.checkpoint.through) {
		o.checkpoint.through = through
	}
}

func (o *outlet) lastCheckpoint() checkpoint {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.checkpoint
}

func retentionOf(w Writer) Retention {
	if retainer, is := w.(Retainer); is {
		return retainer.Retention()
	}
	return Retention{}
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
	for {
		err := o.use(ctx, w)
		unanswered := retentionOf(w).Unanswered
		w.Close()
		switch {
		case errors.Is(err, ErrTooLarge), needsOperator(err):
			return err
		case errors.Is(err, errStale):
		default:
			if err := o.outage.pause(ctx, err); err != nil {
				return err
			}
		}
		w, err = o.reopen(ctx, unanswered)
		if err != nil {
			return err
		}
	}
}

// reopen refuses to go on if it cannot tell whether an unanswered write was stored.
func (o *outlet) reopen(ctx context.Context, unanswered bool) (Writer, error) {
	w, err := o.openWriter(ctx, unanswered)
	if err != nil {
		return nil, err
	}
	last := o.lastCheckpoint()
	if w.Tail().Seq != 0 && last.through.After(w.Tail()) {
		o.outage.log.Error("the broker has lost messages that it had confirmed", "its_last", w.Tail(), "confirmed", last.through)
	}
	switch {
	case unanswered && w.Tail().Seq == 0 && retentionOf(w).Removed > last.horizon:
		err = fmt.Errorf("%w whether the messages after %v were published: retention has removed the part of the log that would show", ErrUncertain, last.through)
	case o.checkTail != nil:
		err = o.checkTail(w.Tail())
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	o.noteWriter(w)
	return w, nil
}

// use writes whatever comes after the Writer's tail, until that fails.
func (o *outlet) use(ctx context.Context, w Writer) error {
	tail := w.Tail()
	for {
		batch, bytes, err := o.take(ctx)
		if err != nil {
			return err
		}
		held := sort.Search(len(batch), func(i int) bool { return batch[i].Position.After(tail) })
		if held == 0 {
			held, err = o.write(ctx, w, batch, bytes)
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

func (o *outlet) write(ctx context.Context, w Writer, waiting []Outgoing, bytes int) (int, error) {
	_, retains := w.(Retainer)
	now := time.Now()
	if retains && now.Sub(o.writtenAt) > staleWriter {
		return 0, errStale
	}
	o.writtenAt = now
	batch := o.ration.cut(waiting, bytes)
	held, err := w.Write(ctx, batch)
	o.ration.adjust(time.Since(now), held == len(batch) && held < len(waiting), err)
	if retains && held > 0 {
		o.noteCheckpoint(w, batch[held-1].Position)
	}
	return held, err
}

func (o *outlet) take(ctx context.Context) (waiting []Outgoing, bytes int, err error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	err = o.await(ctx, func() bool { return o.backlog.bytes > 0 })
	return o.backlog.waiting(), o.backlog.bytes, err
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
	size := len(o.scratch)
	var key []byte
	if o.channel.topic.keyed {
		var has bool
		o.scratch, has = o.channel.routing.AppendKey(o.scratch, m.Type, m.Payload)
		if has {
			key = o.scratch[size:]
		}
	}
	o.backlog.add(Outgoing{o.scratch[:size], m.Position, partition, key})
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
