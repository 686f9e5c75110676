package engine

import (
	"github.com/cespare/xxhash/v2"

	"github.com/tandem-platform/tandem/runtime/internal/poison"
	"github.com/tandem-platform/tandem/transport"
)

// task is one run of a handler.
type task struct {
	poison.Work
	message transport.Message
	limit   Limit

	route *route // nil if it is yet to be looked up, or there is none
	ahead bool   // the message has been decoded ahead
	place int    // where, if it has
}

func callTask(m transport.Message, attempt uint64, limit Limit) task {
	return task{Work: poison.Work{Kind: poison.Call, Type: m.Type, ID: xxhash.Sum64(m.Payload) + uint64(m.Type), Attempt: attempt}, message: m, limit: limit}
}

// judge returns a *poison.Verdict if the work that the guard has been told of must not run.
//
// The first verdict on a piece of work ends the batch, and no other may run until that is
// stable. Otherwise the next poison message would take the dead letter of this one with it.
func (e *Engine) judge(t *task) error {
	verdict := e.config.Guard.Judge(e.wall) // the clock by which deaths are dated
	if verdict == nil {
		return nil
	}
	if verdict.First {
		e.barrier = e.last.Seq + 1
		e.Draft.Want()
		e.config.Log.Error("found a poison "+t.Kind.String(), "message", MessageName(e.schema, t.Type), "cause", verdict.Error(), "stack", verdict.Stack)
	}
	return verdict
}

// Barrier returns a record that must be stable before another batch runs, or 0.
func (e *Engine) Barrier() uint64 { return e.barrier }
