package engine

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/op"
	"github.com/tandem-platform/tandem/runtime/internal/poison"
	"github.com/tandem-platform/tandem/runtime/internal/store"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport"
)

var (
	errUnhandled    = errors.New("the app has no handler for this message")
	errQueryChanged = errors.New("a query cannot change the state, set a timer or send")
)

// The first handler of each batch is timed, and then one in this many. It is prime, so that it keeps step with no pattern of messages.
const messagesPerTiming = 61

// route is the handler of one of a channel's messages.
type route struct {
	txn.Handler                // whose Handle is nil if the app has none
	hooks       func(at int)   // for prefetching; may be nil
	ahead       store.PlaceSet // of its messages, while the lookahead fills its window
}

// handlerOf returns the handler of a message on a channel, or from a timer if the channel is nil.
func (e *Engine) handlerOf(channel *Channel, messageType uint32) (*txn.Handler, error) {
	if channel != nil {
		if r := channel.routeOf(messageType); r != nil && r.Handle != nil {
			return &r.Handler, nil
		}
		return e.unhandled(channel, messageType)
	}
	for i := range e.binding.Handlers {
		if handler := &e.binding.Handlers[i]; handler.Type == messageType {
			return handler, nil
		}
	}
	return e.unhandled(channel, messageType)
}

// unhandled applies the app's policy. A message that this model lacks comes
// under it too, because that is what a sender with a later model sends.
func (e *Engine) unhandled(channel *Channel, messageType uint32) (*txn.Handler, error) {
	u := txn.Unhandled{Type: messageType}
	if known := e.schema.MessageWithID(messageType); known != nil {
		u.Name = known.Name
	}
	if channel != nil {
		u.Channel = channel.Name
	}
	switch hook := e.binding.Unhandled; {
	case hook != nil:
		return &txn.Handler{Handle: func(tx *txn.Tx, payload []byte) error {
			u.Payload = slices.Clone(payload)
			return hook(tx, u)
		}}, nil
	case channel != nil && !channel.carries(messageType):
		return nil, fmt.Errorf("channel %s does not carry this message", channel.Name)
	}
	return nil, errUnhandled
}

// handle runs a message's handler. The reply is valid until the next transaction.
func (e *Engine) handle(t *task, channel *Channel) (reply *transport.Message, err error) {
	if t.route != nil && t.route.Handle != nil {
		return e.transact(t, &t.route.Handler)
	}
	if t.Type == transport.TypeUnreadable {
		if cause := transport.WhyUnreadable(t.message); cause != nil {
			return nil, cause
		}
	}
	handler, err := e.handlerOf(channel, t.Type)
	if err != nil {
		return nil, err
	}
	return e.transact(t, handler)
}

// transact commits all that a handler does, or undoes it.
func (e *Engine) transact(t *task, handler *txn.Handler) (reply *transport.Message, err error) {
	guard := e.config.Guard
	if guard.Enter(&t.Work) {
		if err := e.judge(t); err != nil {
			return nil, err
		}
	}
	state := e.binding.State
	start := len(e.Draft.ops)
	timed := e.messages%messagesPerTiming == 0 && handler.Meter != nil
	var begunAt time.Duration
	if timed {
		begunAt = e.config.Elapsed()
	}
	e.services.handling = t.Type
	txn.Begin(&e.tx, state, e.now)
	if t.ahead {
		txn.SetPlace(&e.tx, t.place)
	}
	if e.Shard.Place().Count > 1 {
		err = e.runConfined(t.Type, handler, t.message.Payload)
	} else {
		err = e.run(handler, t.message.Payload)
	}
	output := txn.End(&e.tx)
	if e.services.used {
		err = e.services.finish(t, err)
	}
	if err != nil && t.Kind != poison.Local && BlockerOf(err) == nil { // a local caller gets the error itself
		err = describeFailure(err)
	}
	if err == nil && handler.Query && state.Store.Migrated() {
		state.Store.RollBack() // the rows are migrated for good in their own turn
	}
	if err == nil && handler.Query && (state.Store.Changed() || len(output.Sends)+len(output.Retentions) > 0) {
		err = errQueryChanged
	}
	if err == nil && len(output.Sends) > 0 {
		err = e.Channels.checkRoom(output.Sends, t.limit)
	}
	if err == nil {
		err = e.appendOutput(output)
	}
	if err == nil && !timed && handler.Meter != nil {
		handler.Meter.Counts[txn.OK]++
	} else if handler.Meter != nil {
		e.measure(handler.Meter, err, timed, begunAt)
	}
	if err != nil {
		e.Draft.rollBack(start)
		guard.Leave()
		return nil, err
	}
	state.Store.Commit() // which runs the derive hooks
	guard.Leave()
	if count := len(output.Retentions); count > 0 {
		e.Segments.commit(&e.reader, e.Draft.ops[start:], count)
	}
	for _, send := range output.Sends {
		e.Channels.byID(send.ChannelID).Outbox.Add(e.epoch, send.Type, send.Payload)
	}
	return &output.Reply, nil
}

// runConfined runs a handler, which fails if it uses a key of another shard, or changes what all shards must have alike.
func (e *Engine) runConfined(messageType uint32, handler *txn.Handler, payload []byte) error {
	store := &e.binding.State.Store
	store.Confine()
	err := e.run(handler, payload)
	violation := store.EndConfinement()
	if violation != nil {
		return violation
	}
	if err != nil {
		return err
	}
	return e.Shard.checkShared(messageType)
}

func (e *Engine) run(handler *txn.Handler, payload []byte) (err error) {
	defer func() {
		switch value := recover(); value.(type) {
		case nil:
		case store.Reindexing:
			err = &FullError{e.Migrations.indexes}
		default:
			err = panicError(value)
		}
	}()
	return handler.Handle(&e.tx, payload)
}

// measure counts a run of a handler, unless it was only put off.
func (e *Engine) measure(meter *txn.Meter, failure error, timed bool, begunAt time.Duration) {
	if BlockerOf(failure) != nil {
		return
	}
	ending := txn.OK
	if failure != nil {
		ending = txn.EndingOf(OutcomeOf(failure).Outcome)
	}
	meter.Counts[ending]++
	if timed {
		meter.Times[ending].Observe(e.config.Elapsed() - begunAt)
	}
}

func (e *Engine) appendOutput(output *txn.Output) (err error) {
	draft := &e.Draft
	limit := len(draft.ops) + txn.MaxBytes
	if len(output.Retentions) > 0 {
		if e.config.HasOtherSite || !e.Shard.IsWhole() {
			return ErrRetainedStay
		}
		draft.ops, err = appendRetentions(draft.ops, output.Retentions, limit)
		if err != nil {
			return err
		}
	}
	for _, send := range output.Sends {
		draft.ops = appendSend(draft.ops, send)
		if len(draft.ops) > limit {
			return store.ErrTransactionTooLarge
		}
	}
	draft.ops, err = draft.store.AppendChanges(draft.ops, limit)
	return err
}

func appendSend(b []byte, send txn.Send) []byte {
	b = wire.AppendUint(wire.AppendUint(op.Begin(b, op.Send), uint64(send.ChannelID)), uint64(send.Type))
	return wire.AppendBytes(b, send.Payload)
}
