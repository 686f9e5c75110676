package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/tandem-platform/tandem/transport/frame"
)

const (
	maxRequests = 256
	// A request is not sent again once the app might have forgotten its key.
	requestTimeout = frame.ReplyGuarantee / 2
)

var errNoReply = errors.New("no reply has come in five minutes")

// exchange pairs requests with their replies, and sends the unanswered ones
// again to each new primary.
type exchange struct {
	dialer    dialer
	hello     frame.Hello
	room      chan struct{} // holds one for each request under way
	unwritten signal
	life      context.Context
	end       context.CancelCauseFunc
	running   sync.WaitGroup

	mutex    sync.Mutex
	lastID   uint64
	pending  map[uint64]*request
	idleKeys []string
}

type request struct {
	frame   []byte
	written bool // to the current connection
	reply   chan frame.Reply
}

func openExchange(ctx context.Context, mode frame.Mode, addresses string, channel Channel, options Options) (*exchange, error) {
	d, err := newDialer(addresses, options)
	if err != nil {
		return nil, err
	}
	x := &exchange{dialer: d, room: make(chan struct{}, maxRequests), unwritten: newSignal(), pending: map[uint64]*request{}}
	if x.hello, err = newHello(mode, channel, options); err != nil {
		return nil, err
	}
	l, err := x.dialer.connect(ctx, x.hello)
	if err != nil {
		return nil, err
	}
	x.life, x.end = context.WithCancelCause(context.WithoutCancel(ctx))
	x.running.Go(func() { x.end(x.run(l)) })
	return x, nil
}

func (x *exchange) close() {
	x.end(ErrClosed)
	x.running.Wait()
}

func (x *exchange) ask(ctx context.Context, q frame.Request) (frame.Reply, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, requestTimeout, errNoReply)
	defer cancel()
	select {
	case x.room <- struct{}{}:
		defer func() { <-x.room }()
	case <-ctx.Done():
		return frame.Reply{}, context.Cause(ctx)
	}
	replies := x.begin(&q)
	defer x.finish(&q)
	select {
	case reply := <-replies:
		return judge(reply)
	case <-ctx.Done():
	case <-x.life.Done():
	}
	return frame.Reply{}, cmp.Or(context.Cause(x.life), context.Cause(ctx))
}

func judge(reply frame.Reply) (frame.Reply, error) {
	switch reply.Outcome {
	case frame.Done:
		return reply, nil
	case frame.KeyReused:
		return frame.Reply{}, ErrKeyReused
	case frame.Busy:
		return frame.Reply{}, ErrBusy
	case frame.Forbidden:
		return frame.Reply{}, fmt.Errorf("%w: %s", ErrForbidden, reply.Payload)
	}
	return frame.Reply{}, &Failure{string(reply.Payload)}
}

// begin lends a request with no key one of the exchange's own.
func (x *exchange) begin(q *frame.Request) <-chan frame.Reply {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	x.lastID++
	if q.ID = x.lastID; q.Key == "" {
		if len(x.idleKeys) == 0 {
			x.idleKeys = append(x.idleKeys, rand.Text())
		}
		last := len(x.idleKeys) - 1
		q.Key, q.Serial, x.idleKeys = x.idleKeys[last], q.ID, x.idleKeys[:last]
	}
	r := &request{frame: q.AppendTo(nil), reply: make(chan frame.Reply, 1)}
	x.pending[q.ID] = r
	x.unwritten.raise()
	return r.reply
}

func (x *exchange) finish(q *frame.Request) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if delete(x.pending, q.ID); q.Serial != 0 {
		x.idleKeys = append(x.idleKeys, q.Key)
	}
}

func (x *exchange) run(l *link) (err error) {
	for err == nil {
		if err = x.use(l); !frame.IsFinal(err) {
			l, err = x.dialer.connect(x.life, x.hello)
		}
	}
	return err
}

// use asks over a link until it fails.
func (x *exchange) use(l *link) error {
	x.mutex.Lock()
	for _, r := range x.pending {
		r.written = false
	}
	x.mutex.Unlock()
	defer l.startWriting(x.life, x.unwritten, x.takeUnwritten)()
	for {
		b, err := l.next()
		if err != nil {
			return err
		}
		reply, err := frame.ParseReply(b)
		if err != nil {
			return err
		}
		x.mutex.Lock()
		if r := x.pending[reply.ID]; r != nil {
			delete(x.pending, reply.ID)
			reply.Payload = slices.Clone(reply.Payload)
			r.reply <- reply
		}
		x.mutex.Unlock()
	}
}

func (x *exchange) takeUnwritten(frames []byte) []byte {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	for _, id := range slices.Sorted(maps.Keys(x.pending)) {
		if r := x.pending[id]; !r.written && len(frames) < frame.BatchBytes {
			frames, r.written = append(frames, r.frame...), true
		}
	}
	return frames
}
