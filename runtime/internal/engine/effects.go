package engine

import (
	"errors"

	"github.com/cespare/xxhash/v2"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/cause"
	"github.com/tandem-platform/tandem/runtime/internal/poison"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/shard"
)

const (
	// MaxEffectsBytes is the limit on the memory for a shard's pending effects.
	MaxEffectsBytes = 256 << 20

	effectSource = "effect"
)

var errNoAnswerHandler = errors.New("the app has no //tandem:answer method for this message")

// Effects stores the effects that handlers start, and runs the handlers of their answers. Package effect makes the attempts.
type Effects struct {
	Table *builtin.Effects

	engine *Engine
	limit  *Channel
}

func (es *Effects) init(e *Engine) {
	*es = Effects{Table: &e.binding.State.Builtin.Effects, engine: e}
	es.limit = &Channel{table: &tableLimit{"the table of pending effects is full", es.Table.Bytes, MaxEffectsBytes}}
}

// Len returns how many effects are pending.
func (es *Effects) Len() int { return es.Table.All().Len() }

// add stores the effects that a task's handler has started. Each stays with the key of the message that was handled, or else with its own.
func (es *Effects) add(t *task, all []started) error {
	e := es.engine
	if es.limit.Blocks(t.limit) {
		return &FullError{es.limit}
	}
	routing := &e.Shard.Routing
	handled := routing.Partition(t.message.Type, t.message.Payload)
	if a := e.services.answering; a != nil {
		handled = a.partition
	}
	now := e.now.UnixNano()
	for _, s := range all {
		es.Table.All().Put(s.id, builtin.Effect{
			Type: s.message.Type, Payload: string(s.message.Payload), TraceParent: e.services.requester.TraceParent, StartedAt: now, Due: now,
			Partition: e.Shard.homeOf(handled, routing.Partition(s.message.Type, s.message.Payload)),
		})
	}
	return nil
}

// answer is how an effect has ended.
type answer struct {
	id        string
	partition shard.Partition
	outcome   frame.Reply
}

func (a *answer) appendTo(b []byte) []byte {
	return a.outcome.AppendOutcome(wire.AppendUint(wire.AppendString(b, a.id), uint64(a.partition)))
}

// Answer ends an effect, and runs the handler of its outcome, unless that must wait for the channel that is returned.
func (es *Effects) Answer(id string, effect *builtin.Effect, outcome frame.Reply) (blocker *Channel) {
	e := es.engine
	e.ActFor(frame.Requester{TraceParent: effect.TraceParent})
	defer e.ActFor(frame.Requester{})
	a := answer{id, effect.Partition, outcome}
	m := effect.Message()
	start := len(e.Draft.ops)
	work := poison.Work{Kind: poison.Message, Type: m.Type, ID: xxhash.Sum64String(id)}
	if err := es.handle(&task{Work: work, message: m, limit: OwnLimit}, &a); err != nil {
		blocker = e.DeadLetters.failAs(transport.DeadLetter{Message: m, Source: effectSource, Answer: a.appendTo(nil)}, err, OwnLimit)
	}
	if blocker != nil {
		return blocker
	}
	es.Table.All().Delete(id)
	e.Draft.CommitBuiltin()
	e.Draft.attribute(start, cause.Origin{Kind: cause.Answer, Source: id}, m)
	e.Counters.Processed++
	return nil
}

func (es *Effects) handle(t *task, a *answer) error {
	e := es.engine
	handler := e.binding.AnswerFor(t.Type)
	if handler == nil {
		return errNoAnswerHandler
	}
	e.services.answering = a
	defer func() { e.services.answering = nil }()
	_, err := e.transact(t, &txn.Handler{Meter: e.Meter(t.Type, false), Handle: func(tx *txn.Tx, payload []byte) error {
		return handler.Handle(tx, payload, a.outcome.Payload, client.ErrorOf(&a.outcome))
	}})
	return err
}

// retry gives the answer in a dead letter to its handler again. The effect is not run again.
func (es *Effects) retry(letter transport.DeadLetter, attempt uint64) error {
	e := es.engine
	r := wire.NewReader(letter.Answer)
	a := answer{r.Text(), shard.Partition(r.Uint(16)), frame.ReadOutcome(r)}
	if !e.Shard.Serving() {
		return errPaused
	}
	if err := errors.Join(r.Finish(), e.Shard.checkOwner(a.partition)); err != nil {
		return err
	}
	e.Counters.Processed++
	start := len(e.Draft.ops)
	err := es.handle(new(callTask(letter.Message, attempt, NoLimit)), &a)
	e.Draft.attribute(start, cause.Origin{Kind: cause.Answer, Source: a.id}, letter.Message)
	return err
}
