package engine

import (
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"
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
}

func (c Call) message() transport.Message {
	return transport.Message{Position: Position{Seq: c.Serial}, Type: c.Type, Payload: c.Payload}
}

func (c Call) task(limit Limit) *task {
	return callTask(c.message(), xxhash.Sum64String(c.Key)+c.Serial, limit)
}

// Call runs the handler of a call on a channel. The reply has type 0 if there is none, and is
// valid until the next transaction. The error is a *FullError if the call would add to a full outbox.
func (e *Engine) Call(channel *Channel, call Call) (reply transport.Message, err error) {
	m := call.message()
	if err := e.Shard.admit(&channel.Routing, m); err != nil {
		return reply, err
	}
	origin := cause.Origin{Kind: cause.Call, Channel: channel.id}
	reply, err = e.answer(origin, call, func() (*transport.Message, error) { return e.handle(call.task(DiskLimit), channel) })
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
	origin := cause.Origin{Kind: cause.Command}
	return e.answer(origin, call, func() (*transport.Message, error) {
		return e.transact(call.task(NoLimit), &e.binding.Handlers[i])
	})
}

func (e *Engine) answer(origin cause.Origin, call Call, handle func() (*transport.Message, error)) (transport.Message, error) {
	e.Counters.Processed++
	start := len(e.Draft.ops)
	reply, err := handle()
	origin.Source = call.Key
	e.Draft.attribute(start, origin, call.message())
	if stack := stackOf(err); stack != "" {
		e.Complain("a handler panicked, and its caller has been told", "message", MessageName(e.schema, call.Type), "cause", Describe(err), "stack", stack)
	}
	if err != nil || reply.Type == 0 {
		return transport.Message{}, err
	}
	return *reply, nil
}

// RunLocal runs a transaction that comes from the node's own process, in the batch under way.
func (e *Engine) RunLocal(work func(*txn.Tx) error, readOnly bool) error {
	defer e.CountWork()
	start := len(e.Draft.ops)
	e.locals++
	t := &task{Work: poison.Work{Kind: poison.Local, ID: e.locals}, limit: DiskLimit}
	_, err := e.transact(t, &txn.Handler{Query: readOnly, Handle: func(tx *txn.Tx, _ []byte) error { return work(tx) }})
	if stack := stackOf(err); stack != "" {
		e.Complain("a local transaction panicked", "cause", Describe(err), "stack", stack)
	}
	if err == nil && !readOnly {
		e.Draft.attribute(start, cause.Origin{Kind: cause.Local}, transport.Message{})
		e.Draft.Want()
		e.Counters.Processed++
	}
	return err
}
