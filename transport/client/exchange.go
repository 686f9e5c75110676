package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/transport"
)

const (
	maxRequests = 256
	// A request is not sent again once the app might have forgotten its key.
	requestTimeout = frame.ReplyGuarantee / 2

	busyShardDelay = 100 * time.Millisecond

	byKey = math.MinInt // in place of a shard's index
)

var errNoReply = errors.New("no reply has come in five minutes")

// exchange pairs requests with their replies, and sends the unanswered ones
// again to each new primary.
type exchange struct {
	room    chan struct{} // holds one for each request under way
	life    context.Context
	end     context.CancelCauseFunc
	running sync.WaitGroup
	hold    hold

	mutex    sync.Mutex
	router   router
	lines    []*line // by shard
	lastID   uint64
	pending  map[uint64]*request
	idleKeys []string
}

// line is the requests that one shard has yet to answer.
type line struct {
	written map[uint64]bool // to the current connection, by id
	more    pace.Signal
}

type request struct {
	id      uint64
	frame   []byte
	message transport.Message
	shard   int
	asked   int // how many shards it went to
	awaited int // how many of those have yet to answer
	busy    int // how many had no room for it
	outcome frame.Reply
	done    chan struct{}
}

func openExchange(ctx context.Context, mode frame.Mode, addresses string, channel Channel, options Options) (*exchange, error) {
	s, err := newShards(mode, addresses, channel, options)
	if err != nil {
		return nil, err
	}
	x := &exchange{room: make(chan struct{}, maxRequests), pending: map[uint64]*request{}}
	links, err := s.open(ctx, x)
	if err != nil {
		return nil, err
	}
	x.life, x.end = context.WithCancelCause(context.WithoutCancel(ctx))
	x.running.Go(func() { x.end(s.run(x.life, x, links)) })
	return x, nil
}

func (x *exchange) close() {
	x.end(ErrClosed)
	x.running.Wait()
}

func (x *exchange) ask(ctx context.Context, shard int, q frame.Request) (frame.Reply, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, requestTimeout, errNoReply)
	defer cancel()
	select {
	case x.room <- struct{}{}:
		defer func() { <-x.room }()
	case <-ctx.Done():
		return frame.Reply{}, x.hold.explain(context.Cause(ctx))
	}
	r := x.begin(shard, &q)
	defer x.finish(&q)
	select {
	case <-r.done:
		return judge(r.outcome)
	case <-ctx.Done():
	case <-x.life.Done():
	}
	return frame.Reply{}, cmp.Or(context.Cause(x.life), x.hold.explain(context.Cause(ctx)))
}

func judge(reply frame.Reply) (frame.Reply, error) {
	switch reply.Outcome {
	case frame.Done:
		return reply, nil
	case frame.KeyReused:
		return frame.Reply{}, ErrKeyReused
	case frame.Busy:
		return frame.Reply{}, fmt.Errorf("%w: %s", ErrBusy, reply.Payload)
	case frame.ReplyDropped:
		return frame.Reply{}, errors.New(string(reply.Payload))
	case frame.Forbidden:
		return frame.Reply{}, fmt.Errorf("%w: %s", ErrForbidden, reply.Payload)
	}
	return frame.Reply{}, &Failure{string(reply.Payload)}
}

// begin lends a request with no key one of the exchange's own.
func (x *exchange) begin(shard int, q *frame.Request) *request {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	x.lastID++
	q.ID = x.lastID
	if q.Key == "" {
		if len(x.idleKeys) == 0 {
			x.idleKeys = append(x.idleKeys, rand.Text())
		}
		last := len(x.idleKeys) - 1
		q.Key = x.idleKeys[last]
		q.Serial = q.ID
		x.idleKeys = x.idleKeys[:last]
	}
	r := &request{id: q.ID, frame: q.AppendTo(nil), message: q.Message, shard: shard, done: make(chan struct{})}
	x.pending[r.id] = r
	x.dispatch(r)
	return r
}

func (x *exchange) dispatch(r *request) {
	from, to := r.shard, r.shard+1
	if r.shard == byKey {
		from, to = x.router.route(r.message.Type, r.message.Payload)
	} else if from < 0 || from >= len(x.lines) {
		r.outcome = frame.Reply{Outcome: frame.Failed, Payload: fmt.Appendf(nil, "the app has %d shards, so none is number %d", len(x.lines), from)}
		x.settle(r)
		return
	}
	r.asked = to - from
	r.awaited = r.asked
	r.busy = 0
	r.outcome = frame.Reply{}
	for _, line := range x.lines[from:to] {
		line.written[r.id] = false
		line.more.Notify()
	}
}

func (x *exchange) settle(r *request) {
	delete(x.pending, r.id)
	close(r.done)
}

func (x *exchange) finish(q *frame.Request) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if x.pending[q.ID] != nil {
		delete(x.pending, q.ID)
		for _, line := range x.lines {
			delete(line.written, q.ID)
		}
	}
	if q.Serial != 0 {
		x.idleKeys = append(x.idleKeys, q.Key)
	}
}

// arrange asks again, with the same keys: a reshard moves remembered replies too.
func (x *exchange) arrange(links []*link) error {
	router, err := newRouter(links)
	if err != nil {
		return err
	}
	x.mutex.Lock()
	defer x.mutex.Unlock()
	x.router, x.lines = router, nil
	for range links {
		x.lines = append(x.lines, &line{map[uint64]bool{}, pace.NewSignal()})
	}
	for _, r := range x.pending {
		x.dispatch(r)
	}
	return nil
}

func (x *exchange) use(ctx context.Context, index int, l *link) error {
	x.mutex.Lock()
	line := x.lines[index]
	for id := range line.written {
		line.written[id] = false
	}
	x.mutex.Unlock()
	defer l.startWriting(ctx, line.more, func(frames []byte) []byte { return x.takeUnwritten(line, frames) })()
	for {
		b, err := l.next(&x.hold)
		if err != nil {
			return err
		}
		reply, err := frame.ParseReply(b)
		if err != nil {
			return err
		}
		x.takeReply(index, reply)
	}
}

// takeReply makes the outcome of a broadcast its first failure, or else shard 0's reply.
func (x *exchange) takeReply(index int, reply frame.Reply) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if _, awaited := x.lines[index].written[reply.ID]; !awaited {
		return
	}
	delete(x.lines[index].written, reply.ID)
	r := x.pending[reply.ID]
	if r.outcome.Outcome == frame.Done && (r.outcome.ID == 0 || index == 0 || reply.Outcome != frame.Done) {
		r.outcome, r.outcome.Payload = reply, slices.Clone(reply.Payload)
	}
	if reply.Outcome == frame.Busy {
		r.busy++
	}
	r.awaited--
	switch {
	case r.awaited > 0:
	case r.busy == 0 || r.busy == r.asked:
		x.settle(r)
	default:
		time.AfterFunc(pace.Jitter(busyShardDelay), func() { x.askAgain(r) })
	}
}

// askAgain repeats a broadcast for which only some shards had room. Those remember its key, and do not run it again.
func (x *exchange) askAgain(r *request) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if x.pending[r.id] == r && r.awaited == 0 {
		x.dispatch(r)
	}
}

func (x *exchange) takeUnwritten(line *line, frames []byte) []byte {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	for _, id := range slices.Sorted(maps.Keys(line.written)) {
		if !line.written[id] && len(frames) < frame.BatchBytes {
			frames, line.written[id] = append(frames, x.pending[id].frame...), true
		}
	}
	return frames
}
