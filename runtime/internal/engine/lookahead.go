package engine

import (
	"runtime/debug"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/poison"
	"github.com/tandem-platform/tandem/runtime/internal/store"
)

// A larger message is decoded in its turn, so that the places do not keep large lists.
const maxAheadBytes = 1024

// lookahead is a window on the next messages of a batch. All of them go through each step of prefetching
// before any is handled, so that their waits for memory overlap, and each finds its rows in the processor's cache.
type lookahead struct {
	channel *Channel
	stream  uint64 // a hash of the messages' source and epoch
	limit   Limit
	rest    frame.Batch // the messages after the window

	entered, taken int // how many messages the window has, and how many have had their turn

	tasks       [store.Places]task
	payloads    [store.Places][]byte
	packedBytes [store.Places]int // from each message to the end of its batch
	routes      []*route          // of the messages that have been admitted
}

func (l *lookahead) begin(channel *Channel, stream uint64, batch *frame.Batch, limit Limit) {
	l.channel = channel
	l.stream = stream
	l.limit = limit
	l.rest = *batch
	l.entered = 0
	l.taken = 0
}

// PrefetchFor prefetches for up to store.Places calls, which are about to be made on a channel, before the engine
// does any other work. Each should then be made with its Place, so that it is not decoded again.
func (e *Engine) PrefetchFor(channel *Channel, calls []Call) {
	l := &e.lookahead
	l.routes = l.routes[:0]
	l.entered = len(calls)
	for at := range calls {
		t := &l.tasks[at]
		*t = calls[at].task(DiskLimit)
		t.route = channel.routeOf(t.Type)
		t.place = at
		t.ahead = t.route.looksAhead() && l.admit(t.route, at, t.message.Payload)
	}
	e.prefetchWindow()
}

// EndPrefetch lets go of the window's messages, since a large frame's buffer must not outlive it.
func (e *Engine) EndPrefetch() { e.lookahead.forget() }

// looksAhead reports whether the messages of a route, which may be nil, have anything to gain by prefetching just now.
func (r *route) looksAhead() bool { return r != nil && r.Lookahead != nil && r.Lookahead.Worthwhile() }

// admit has the message at a place decoded ahead, and reports true, unless it is too large.
func (l *lookahead) admit(r *route, at int, payload []byte) bool {
	if len(payload) > maxAheadBytes {
		return false
	}
	if r.ahead == 0 {
		l.routes = append(l.routes, r)
	}
	r.ahead |= 1 << at
	l.payloads[at] = payload
	return true
}

// prefetchWindow takes the messages that have been admitted through each step.
func (e *Engine) prefetchWindow() {
	l := &e.lookahead
	hasHooks := false
	for _, r := range l.routes {
		r.Lookahead.Prefetch(&l.payloads, r.ahead)
		r.ahead = 0
		hasHooks = hasHooks || r.hooks != nil
	}
	for at := 0; hasHooks && at < l.entered; {
		at = e.runHooks(at)
	}
}

// fill moves the window on to the batch's next messages.
func (l *lookahead) fill() {
	l.routes = l.routes[:0]
	var r *route
	worthwhile := false
	at := 0
	for ; at < len(l.tasks) && !l.rest.Empty(); at++ {
		t := &l.tasks[at]
		l.packedBytes[at] = len(l.rest.Packed)
		l.rest.PopInto(&t.message)
		m := &t.message
		if r == nil || r.Type != m.Type {
			r = l.channel.routeOf(m.Type)
			worthwhile = r.looksAhead()
		}
		t.Work = poison.Work{Kind: poison.Message, Type: m.Type, ID: l.stream + m.Position.Seq, Attempt: m.Position.Seq}
		t.limit = l.limit
		t.route = r
		t.place = at
		t.ahead = worthwhile && l.admit(r, at, m.Payload)
	}
	l.entered = at
	l.taken = 0
}

// end leaves in the batch the messages that have not been taken.
func (l *lookahead) end(batch *frame.Batch) {
	if l.taken == l.entered {
		*batch = l.rest
	} else {
		batch.First = l.tasks[l.taken].message.Position
		batch.Packed = batch.Packed[len(batch.Packed)-l.packedBytes[l.taken]:]
	}
	l.forget()
}

func (l *lookahead) forget() {
	l.rest = frame.Batch{}
	for at := 0; at < len(l.tasks) && l.tasks[at].message.Payload != nil; at++ {
		l.tasks[at].message.Payload = nil
		l.payloads[at] = nil
	}
}

// runHooks runs the app's prefetch hooks for the window's messages from a place on, or up to one that panics,
// and returns the next place. The guard watches each. A suspect is passed over, since it may have died here.
func (e *Engine) runHooks(from int) (at int) {
	l := &e.lookahead
	guard := e.config.Guard
	defer func() {
		if value := recover(); value != nil {
			e.Complain("a prefetch hook panicked", "message", MessageName(e.schema, l.tasks[at].Type), "panic", value, "stack", string(debug.Stack()))
			guard.Leave()
			at++
		}
	}()
	for at = from; at < l.entered; at++ {
		t := &l.tasks[at]
		if !t.ahead || t.route.hooks == nil {
			continue
		}
		if maySuspect := guard.Enter(&t.Work); !maySuspect {
			t.route.hooks(at)
		}
		guard.Leave()
	}
	return at
}
