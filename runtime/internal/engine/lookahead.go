package engine

import (
	"runtime/debug"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/poison"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

const (
	// Messages are decoded this many at a time, and their rows are prefetched a stride later.
	stride = 4
	// Each step is taken at least this many messages before a message's turn.
	// The gaps let memory answer even when handlers are light.
	hooksDistance  = 4
	rowsDistance   = hooksDistance + stride
	decodeDistance = rowsDistance + stride

	// A larger message is decoded in its turn, so that the places do not keep large lists.
	maxAheadBytes = 1024
)

// lookahead is a pipeline through which a batch's messages pass before their turn, so that each
// finds its rows in the processor's cache. Messages are numbered from 0, as they come.
type lookahead struct {
	channel *Channel
	stream  uint64 // a hash of the messages' source and epoch
	limit   Limit
	rest    frame.Batch // the messages that have yet to enter

	// How many messages have been through each step. taken <= hooked <= fetched <= entered
	taken, hooked, fetched, entered uint

	waiting  [txn.Places]waitingTask
	payloads [stride][]byte // scratch
	inHooks  *waitingTask   // nil unless the app's hooks are running
}

type waitingTask struct {
	task
	packedBytes int // from this message to the end of its batch
}

func (l *lookahead) begin(channel *Channel, stream uint64, batch *frame.Batch, limit Limit) {
	l.channel = channel
	l.stream = stream
	l.limit = limit
	l.rest = *batch
	l.taken, l.hooked, l.fetched, l.entered = 0, 0, 0, 0
}

func (l *lookahead) at(number uint) *waitingTask { return &l.waiting[number%txn.Places] }

// nextTask moves the pipeline on, and returns the task whose turn it is, or nil. It stays the next until it is taken.
// The caller must defer surviveHooks.
func (e *Engine) nextTask() *task {
	l := &e.lookahead
	if l.taken%stride == 0 {
		for l.entered <= l.taken+decodeDistance && !l.rest.Empty() {
			l.enterStride()
		}
		for l.fetched < min(l.entered, l.taken+rowsDistance+1) {
			l.fetchStride()
		}
	}
	for l.hooked < l.fetched && l.hooked <= l.taken+hooksDistance {
		t := l.at(l.hooked)
		l.hooked++
		if t.ahead && t.route.hooks != nil {
			e.runHooks(t)
		}
	}
	if l.taken == l.entered {
		return nil
	}
	return &l.at(l.taken).task
}

func (l *lookahead) enterStride() {
	first := l.entered
	for count := 0; count < stride && !l.rest.Empty(); count++ {
		l.enter()
	}
	for first < l.entered {
		first += max(l.decodeRun(first), 1)
	}
}

// decodeRun decodes the messages from first on that have its handler, if that is worthwhile. It returns how many they are.
func (l *lookahead) decodeRun(first uint) (count uint) {
	route := l.at(first).route
	if route == nil || route.Lookahead == nil {
		return 0
	}
	worthwhile := route.Lookahead.Worthwhile()
	for ; first+count < l.entered; count++ {
		t := l.at(first + count)
		if t.route != route || len(t.message.Payload) > maxAheadBytes {
			break
		}
		t.ahead = worthwhile
		l.payloads[count] = t.message.Payload
	}
	if worthwhile {
		route.Lookahead.Decode(l.at(first).place, l.payloads[:count])
	}
	return count
}

func (l *lookahead) enter() {
	t := l.at(l.entered)
	t.packedBytes = len(l.rest.Packed)
	l.rest.PopInto(&t.message)
	t.Kind = poison.Message
	t.Type = t.message.Type
	t.ID = l.stream + t.message.Position.Seq
	t.Attempt = t.message.Position.Seq
	t.limit = l.limit
	t.route = l.channel.routeOf(t.Type)
	t.ahead = false
	t.place = int(l.entered % txn.Places)
	l.entered++
}

func (l *lookahead) fetchStride() {
	end := min(l.fetched+stride, l.entered)
	for l.fetched < end {
		first := l.at(l.fetched)
		l.fetched++
		if !first.ahead {
			continue
		}
		run := 1
		for ; l.fetched < end && l.at(l.fetched).ahead && l.at(l.fetched).route == first.route; l.fetched++ {
			run++
		}
		first.route.Lookahead.PrefetchRows(first.place, first.place+run)
	}
}

// end leaves in the batch the messages that have not been taken.
func (l *lookahead) end(batch *frame.Batch) {
	if l.taken == l.entered {
		*batch = l.rest
	} else {
		next := l.at(l.taken)
		batch.First = next.message.Position
		batch.Packed = batch.Packed[len(batch.Packed)-next.packedBytes:]
	}
	// A large frame's buffer must not outlive it.
	l.rest = frame.Batch{}
	clear(l.payloads[:])
	for number := range min(l.entered, txn.Places) {
		l.at(number).message.Payload = nil
	}
}

// runHooks runs the app's code, so the guard watches it. It passes over a suspect, which may have died here.
func (e *Engine) runHooks(t *waitingTask) {
	guard := e.config.Guard
	if maySuspect := guard.Enter(&t.Work); !maySuspect {
		e.lookahead.inHooks = t
		t.route.hooks(t.place)
		e.lookahead.inHooks = nil
	}
	guard.Leave()
}

// surviveHooks recovers from a panic in a prefetch hook, and from no other.
func (e *Engine) surviveHooks() {
	t := e.lookahead.inHooks
	if t == nil {
		return
	}
	e.lookahead.inHooks = nil
	e.Complain("a prefetch hook panicked", "message", MessageName(e.schema, t.Type), "panic", recover(), "stack", string(debug.Stack()))
	e.config.Guard.Leave()
}
