package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/transport"
)

const (
	maxRequests = 256 // under way at once, other than those that have been deferred
	maxSlots    = 1 << 20
	// A request is not sent again once the app might have forgotten its key.
	requestTimeout = frame.ReplyGuarantee / 2

	// A request keeps no larger a buffer for the next.
	keptFrameBytes = 4 << 10

	busyShardDelay = 100 * time.Millisecond

	byKey = math.MinInt // in place of a shard's index
)

var errNoReply = errors.New("no reply has come in five minutes")

// exchange pairs requests with their replies, and sends the unanswered ones
// again to each new primary.
type exchange struct {
	room    chan struct{} // holds one for each request under way that is not parked
	life    context.Context
	end     context.CancelCauseFunc
	running sync.WaitGroup
	hold    hold

	mutex    sync.Mutex
	router   router
	lines    []*line    // by shard
	requests []*request // by slot; as many as have ever been under way at once
	idle     []*request
	parked   int
	serial   uint64
	expiry   *time.Timer // nil unless a request may be under way
	err      error       // why it has ended
}

// request is reused for one call after another. Its id is its serial and then its slot.
type request struct {
	slot    int
	lentKey string
	done    chan struct{} // gets one when the request is settled
	noticed chan struct{} // gets one when the app says that it has deferred the reply

	id      uint64 // zero unless it is waiting for its outcome
	begunAt time.Time
	parked  bool // it has been deferred, and has given up its room
	frame   []byte
	message transport.Message // by which it is routed
	shard   int
	asked   int // how many shards it went to
	awaited int // how many of those have yet to answer
	busy    int // how many had no room for it
	outcome frame.Reply
	err     error // in place of an outcome
}

func openExchange(ctx context.Context, mode frame.Mode, addresses string, channel Channel, options Options) (*exchange, error) {
	s, err := newShards(mode, addresses, channel, options)
	if err != nil {
		return nil, err
	}
	x := &exchange{room: make(chan struct{}, maxRequests)}
	links, err := s.open(ctx, x)
	if err != nil {
		return nil, err
	}
	x.life, x.end = context.WithCancelCause(context.WithoutCancel(ctx))
	x.running.Go(func() {
		x.end(s.run(x.life, x, links))
		x.abandon(context.Cause(x.life))
	})
	return x, nil
}

func (x *exchange) close() {
	x.end(ErrClosed)
	x.running.Wait()
}

func (x *exchange) ask(ctx context.Context, shard int, q frame.Request) (frame.Reply, error) {
	return x.askFor(ctx, shard, &q, q.Message)
}

// askFor sends a request to a shard, or by key to where a message would go.
func (x *exchange) askFor(ctx context.Context, shard int, q *frame.Request, routedBy transport.Message) (frame.Reply, error) {
	if err := x.awaitRoom(ctx); err != nil {
		return frame.Reply{}, err
	}
	options := callOptionsOf(ctx)
	q.Requester = frame.Requester{Name: options.Caller, TraceParent: options.TraceParent}
	r := x.begin(shard, q, routedBy)
	defer x.finish(r)
	if err := x.await(ctx, r, options.OnDeferred); err != nil {
		return frame.Reply{}, err
	}
	return judge(r.outcome)
}

func (x *exchange) await(ctx context.Context, r *request, onDeferred func()) error {
	var noticed chan struct{}
	if onDeferred != nil {
		noticed = r.noticed
	}
	for {
		select {
		case <-r.done:
			return r.err
		case <-noticed:
			noticed = nil
			onDeferred()
		case <-ctx.Done():
			return cmp.Or(context.Cause(x.life), x.hold.explain(context.Cause(ctx)))
		}
	}
}

func (x *exchange) awaitRoom(ctx context.Context) error {
	select {
	case x.room <- struct{}{}:
		return nil
	default:
	}
	ctx, cancel := context.WithTimeoutCause(ctx, requestTimeout, errNoReply)
	defer cancel()
	select {
	case x.room <- struct{}{}:
		return nil
	case <-ctx.Done():
		return x.hold.explain(context.Cause(ctx))
	}
}

func judge(reply frame.Reply) (frame.Reply, error) {
	if err := ErrorOf(&reply); err != nil {
		return frame.Reply{}, err
	}
	return reply, nil
}

// park lets another request take the room of one that the app has deferred.
func (x *exchange) park(id uint64) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	r := x.requestWith(id)
	if r == nil || r.parked || x.parked == maxSlots-maxRequests {
		return
	}
	r.parked = true
	x.parked++
	r.noticed <- struct{}{}
	<-x.room
}

// requestWith returns nil unless the request is waiting for its outcome.
func (x *exchange) requestWith(id uint64) *request {
	if slot := int(id % maxSlots); id != 0 && slot < len(x.requests) && x.requests[slot].id == id {
		return x.requests[slot]
	}
	return nil
}

// begin lends a request with no key one of the exchange's own.
func (x *exchange) begin(shard int, q *frame.Request, routedBy transport.Message) *request {
	now := time.Now()
	x.mutex.Lock()
	defer x.mutex.Unlock()
	r := x.takeIdle()
	x.serial++
	q.ID = x.serial*maxSlots + uint64(r.slot)
	if q.Key == "" {
		q.Key = r.lentKey
		q.Serial = x.serial
	}
	r.id = q.ID
	r.begunAt = now
	r.frame = q.AppendTo(r.frame[:0])
	r.message = routedBy
	r.shard = shard
	if x.err != nil {
		x.settle(r, x.err)
		return r
	}
	if x.expiry == nil {
		x.expiry = time.AfterFunc(requestTimeout, x.expire)
	}
	x.dispatch(r)
	return r
}

// takeIdle returns the request that was last used, so that a caller uses as few keys as it can.
func (x *exchange) takeIdle() *request {
	if len(x.idle) == 0 {
		r := &request{slot: len(x.requests), lentKey: rand.Text(), done: make(chan struct{}, 1), noticed: make(chan struct{}, 1)}
		x.requests = append(x.requests, r)
		return r
	}
	r := x.idle[len(x.idle)-1]
	x.idle = x.idle[:len(x.idle)-1]
	return r
}

func (x *exchange) dispatch(r *request) {
	from, to := r.shard, r.shard+1
	if r.shard == byKey {
		from, to = x.router.route(r.message.Type, r.message.Payload)
	} else if from < 0 || from >= len(x.lines) {
		x.settle(r, &Failure{Cause: fmt.Sprintf("the app has %d shards, so none is number %d", len(x.lines), from)})
		return
	}
	r.asked = to - from
	r.awaited = r.asked
	r.busy = 0
	r.outcome = frame.Reply{}
	for _, line := range x.lines[from:to] {
		line.add(r.slot)
	}
}

// settle wakes a request's caller, with its outcome or else an error.
func (x *exchange) settle(r *request, err error) {
	x.withdraw(r)
	r.err = err
	r.done <- struct{}{}
}

func (x *exchange) withdraw(r *request) {
	r.id = 0
	for _, line := range x.lines {
		line.remove(r.slot)
	}
}

// finish readies a request for its next call, whether or not it has been settled.
func (x *exchange) finish(r *request) {
	x.mutex.Lock()
	if r.id != 0 {
		x.withdraw(r)
	} else if len(r.done) > 0 {
		<-r.done
	}
	r.message.Payload = nil
	r.outcome.Payload = nil
	if cap(r.frame) > keptFrameBytes {
		r.frame = nil
	}
	x.idle = append(x.idle, r)
	parked := r.parked
	if parked {
		r.parked = false
		x.parked--
		r.noticed = make(chan struct{}, 1) // its notice may be unread
	}
	x.mutex.Unlock()
	if !parked {
		<-x.room
	}
}

// expire ends the requests that have waited too long. One timer serves for all.
func (x *exchange) expire() {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	x.expiry = nil
	var oldest time.Duration
	waiting := false
	for _, r := range x.requests {
		switch age := time.Since(r.begunAt); {
		case r.id == 0:
		case age >= requestTimeout:
			x.settle(r, x.hold.explain(errNoReply))
		default:
			oldest = max(oldest, age)
			waiting = true
		}
	}
	if waiting {
		x.expiry = time.AfterFunc(max(requestTimeout-oldest, time.Second), x.expire)
	}
}

// abandon ends every request, now and from now on.
func (x *exchange) abandon(why error) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	x.err = why
	if x.expiry != nil {
		x.expiry.Stop()
	}
	for _, r := range x.requests {
		if r.id != 0 {
			x.settle(r, why)
		}
	}
}
