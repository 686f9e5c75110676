package engine

import (
	"fmt"
	"strings"

	"github.com/tandem-platform/tandem/runtime/internal/cause"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport"
)

const maxCauseBytes = 4 << 10

func (e *Engine) deadLetters() *Channel { return e.channels[0] }

func (e *Engine) deadLetter(source, channel string, m transport.Message, failure error) {
	e.Counters.DeadLetters++
	letter := transport.DeadLetter{Message: m, Source: source, Channel: channel, Cause: e.messageName(m.Type) + ": " + describe(failure), At: e.now}
	letter.Message.Payload = m.Payload[:min(len(m.Payload), transport.MaxMessageBytes)]
	payload := letter.AppendTo(nil)
	e.record = appendSend(e.record, txn.Send{Payload: payload})
	e.deadLetters().Outbox.Add(e.epoch, 0, payload)

	details := []any{"source", source, "seq", m.Position.Seq, "cause", letter.Cause}
	if stack := stackOf(failure); stack != "" {
		details = append(details, "stack", stack)
	}
	e.Complain("a message went to the dead letters", details...)
}

// describe returns the text of a handler's error.
func describe(failure error) string {
	text := fmt.Sprint(failure) // unlike a call of Error, this survives an error that is a nil pointer
	return strings.ToValidUTF8(text[:min(len(text), maxCauseBytes)], "?")
}

// stackOf returns where a handler panicked, if it did.
func stackOf(failure error) string {
	if panicked, ok := failure.(*handlerPanic); ok { //nolint:errorlint // As would run the app's Unwrap, outside any recover
		return string(panicked.stack)
	}
	return ""
}

func (e *Engine) messageName(id uint32) string {
	if m := e.schema.MessageWithID(id); m != nil {
		return m.Name
	} else if id == transport.TypeUnreadable {
		return "unreadable input"
	}
	return fmt.Sprintf("message type %d", id)
}

// IsSettled reports whether a dead letter that is still in its outbox has been retried or discarded.
func (e *Engine) IsSettled(letter Position) bool {
	_, settled := e.binding.State.Builtin.Settled().Get(letter.Seq)
	return settled
}

// settle ends a dead letter, unless it is to be retried and fails again.
func (e *Engine) settle(at Position, retry bool) error {
	batch := e.deadLetters().Read(&outbox.Cursor{After: Position{Epoch: at.Epoch, Seq: max(at.Seq, 1) - 1}})
	if batch.Empty() || batch.First != at || e.IsSettled(at) {
		return fmt.Errorf("there is no dead letter at %v", at)
	}
	if retry {
		var letter transport.DeadLetter
		if err := letter.Decode(batch.Pop().Payload); err != nil {
			return err
		}
		if err := e.admit(&e.routing, letter.Message); err != nil {
			return err
		} else if err := e.retry(&letter); err != nil {
			return err
		}
	}
	e.binding.State.Builtin.Settled().GetOrAdd(at.Seq)
	e.trimSettled()
	e.commitBuiltin()
	return nil
}

func (e *Engine) retry(letter *transport.DeadLetter) error {
	e.Counters.Processed++
	channel, origin, start := e.Channel(letter.Channel), cause.Origin{Kind: cause.Retry, Source: letter.Source}, len(e.record)
	if channel != nil {
		origin.Channel = channel.id
	}
	_, err := e.handle(channel, letter.Message)
	e.blame(start, origin, letter.Message)
	return err
}

// trimSettled acks the settled letters at the front, which need no mark after that.
func (e *Engine) trimSettled() {
	const marksAtOnce = 4096
	letters, settled := e.deadLetters(), e.binding.State.Builtin.Settled()
	for m := range letters.Waiting() {
		if !e.IsSettled(m.Position) {
			break
		}
		letters.Ack(m.Position)
	}
	for range marksAtOnce {
		seq, _, found := settled.ByKey().End(false)
		if !found || seq > letters.acked.Seq {
			return
		}
		settled.Delete(seq)
	}
}
