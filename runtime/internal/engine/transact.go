package engine

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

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

// route is the handler of one of a channel's messages.
type route struct {
	txn.Handler              // whose Handle is nil if the app has none
	hooks       func(at int) // for prefetching; may be nil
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
	txn.Begin(&e.tx, state, e.now)
	if t.ahead {
		txn.SetPlace(&e.tx, t.place)
	}
	if e.Shard.Place().Count > 1 {
		err = e.runConfined(t.Type, handler, t.message.Payload)
	} else {
		err = e.run(handler, t.message.Payload)
	}
	effects := txn.End(&e.tx)
	if err != nil && t.Kind != poison.Local { // whose caller gets the error itself
		err = &handlerError{Describe(err), stackOf(err)}
	}
	if err == nil && handler.Query && (state.Store.Changed() || len(effects.Sends)+len(effects.Retentions) > 0) {
		err = errQueryChanged
	}
	if err == nil && len(effects.Sends) > 0 {
		err = e.Channels.checkRoom(effects.Sends, t.limit)
	}
	if err == nil {
		err = e.appendEffects(effects)
	}
	if err != nil {
		e.Draft.rollBack(start)
		guard.Leave()
		return nil, err
	}
	state.Store.Commit() // which runs the derive hooks
	guard.Leave()
	if count := len(effects.Retentions); count > 0 {
		e.Segments.commit(&e.reader, e.Draft.ops[start:], count)
	}
	for _, send := range effects.Sends {
		e.Channels.byID(send.ChannelID).Outbox.Add(e.epoch, send.Type, send.Payload)
	}
	return &effects.Reply, nil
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

// handlerError is a handler's error or panic, already put into words. That runs the app's
// own Error method, which could be fatal too, and so is done while the guard still watches.
type handlerError struct {
	text  string
	stack string // where it panicked, if it did
}

func (h *handlerError) Error() string { return h.text }

func (e *Engine) run(handler *txn.Handler, payload []byte) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &handlerError{fmt.Sprintf("panic: %v", value), string(debug.Stack())}
		}
	}()
	return handler.Handle(&e.tx, payload)
}

// stackOf returns where a handler panicked, or "" if failure is no panic.
func stackOf(failure error) string {
	if described, ok := failure.(*handlerError); ok { //nolint:errorlint // As would run the app's Unwrap, outside any recover
		return described.stack
	}
	return ""
}

func (e *Engine) appendEffects(effects *txn.Effects) (err error) {
	draft := &e.Draft
	limit := len(draft.ops) + txn.MaxBytes
	if len(effects.Retentions) > 0 {
		if e.config.HasOtherSite || !e.Shard.IsWhole() {
			return ErrRetainedStay
		}
		draft.ops, err = appendRetentions(draft.ops, effects.Retentions, limit)
		if err != nil {
			return err
		}
	}
	for _, send := range effects.Sends {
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
