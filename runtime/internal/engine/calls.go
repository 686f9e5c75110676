package engine

import (
	"fmt"
	"log/slog"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/cause"
	"github.com/tandem-platform/tandem/runtime/internal/poison"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/shard"
)

// Call is a message whose caller waits for the outcome, so a failure makes no dead letter.
type Call struct {
	Key     string // the caller's idempotency key, or ""
	Serial  uint64 // tells uses of one key apart
	Type    uint32
	Payload []byte
	Place   int // among the calls that PrefetchFor was given, from 1; zero if it was not
}

// Deferred is the error for a call whose handler has taken effect, and has left the reply to a later one.
type Deferred struct {
	Ticket   string
	Deadline int64 // Unix nanoseconds
}

func (*Deferred) Error() string { return "the reply has been deferred" }

// KeyOn returns the key under which a call on a channel is remembered.
func KeyOn(channel *Channel, key string) string { return channel.Name + "/" + key }

// ActFor says on whose behalf the next handlers run. Call it again with the zero value once they have.
func (e *Engine) ActFor(requester frame.Requester) {
	e.services.requester = requester
	e.Draft.requester = requester
}

func (c Call) message() transport.Message {
	return transport.Message{Position: Position{Seq: c.Serial}, Type: c.Type, Payload: c.Payload}
}

func (c Call) task(limit Limit) task {
	return callTask(c.message(), xxhash.Sum64String(c.Key)+c.Serial, limit)
}

// Call runs the handler of a call on a channel. The reply has type 0 if there is none, and is
// valid until the next transaction. The error is a *FullError if the call would add to a full outbox, and may be a *Deferred.
func (e *Engine) Call(channel *Channel, call Call) (reply transport.Message, err error) {
	m := call.message()
	if err := e.Shard.admit(&channel.Routing, m); err != nil {
		return reply, err
	}
	e.services.call = caller{Call: call, channel: channel}
	if route := channel.routeOf(call.Type); route != nil {
		e.services.call.replyType = route.ReplyType
	}
	origin := cause.Origin{Kind: cause.Call, Channel: channel.id}
	reply, err = e.answer(origin, call, func() (*transport.Message, error) {
		if call.Place > 0 {
			return e.handle(&e.lookahead.tasks[call.Place-1], channel)
		}
		return e.handle(new(call.task(DiskLimit)), channel)
	})
	if !e.Shard.IsWhole() && BlockerOf(err) == nil && channel.Routing.Partition(m.Type, m.Payload) == shard.Broadcast {
		e.Shard.countBroadcast(channel, m)
	}
	return reply, err
}

// Command is Call for one of the app's commands, to which no channel routes.
func (e *Engine) Command(call Call) (reply transport.Message, err error) {
	i := slices.IndexFunc(e.binding.Handlers, func(h txn.Handler) bool { return h.Command && h.Type == call.Type })
	if i < 0 {
		return reply, fmt.Errorf("the primary has no command for %s", MessageName(e.schema, call.Type))
	}
	if err := e.Shard.admit(&e.Shard.Routing, call.message()); err != nil {
		return reply, err
	}
	e.services.call = caller{Call: call, channel: e.DeadLetters.Channel, replyType: e.binding.Handlers[i].ReplyType}
	origin := cause.Origin{Kind: cause.Command}
	return e.answer(origin, call, func() (*transport.Message, error) {
		return e.transact(new(call.task(NoLimit)), &e.binding.Handlers[i])
	})
}

func (e *Engine) answer(origin cause.Origin, call Call, handle func() (*transport.Message, error)) (transport.Message, error) {
	e.Counters.Processed++
	start := len(e.Draft.ops)
	reply, err := handle()
	deferred := e.services.call.deferred
	e.services.call = caller{}
	origin.Source = call.Key
	e.Draft.attribute(start, origin, call.message())
	switch {
	case err != nil:
		e.logFailedCall(call, err)
		return transport.Message{}, err
	case deferred != nil:
		return transport.Message{}, deferred
	case reply.Type == 0:
		return transport.Message{}, nil
	}
	return *reply, nil
}

func (e *Engine) logFailedCall(call Call, failure error) {
	details := func() []any {
		return []any{"message", MessageName(e.schema, call.Type), "cause", txn.Describe(failure)}
	}
	switch outcome := OutcomeOf(failure).Outcome; {
	case BlockerOf(failure) != nil:
	case outcome == frame.Panicked:
		e.Complain("a handler panicked, and its caller has been told", append(details(), "stack", stackOf(failure))...)
	case outcome == frame.Failed:
		e.Report(slog.LevelWarn, "a call has failed", details)
	default:
		e.Report(slog.LevelInfo, "a call has been refused", details)
	}
}

// RunLocal runs a transaction that comes from the node's own process, in the batch under way.
func (e *Engine) RunLocal(work func(*txn.Tx) error, readOnly bool) error {
	defer e.CountWork()
	start := len(e.Draft.ops)
	e.locals++
	t := &task{Work: poison.Work{Kind: poison.Local, ID: e.locals}, limit: DiskLimit}
	_, err := e.transact(t, &txn.Handler{Query: readOnly, Handle: func(tx *txn.Tx, _ []byte) error { return work(tx) }})
	if stack := stackOf(err); stack != "" {
		e.Complain("a local transaction panicked", "cause", txn.Describe(err), "stack", stack)
	}
	if err == nil && !readOnly {
		e.Draft.attribute(start, cause.Origin{Kind: cause.Local}, transport.Message{})
		e.Draft.Want()
		e.Counters.Processed++
	}
	return err
}
