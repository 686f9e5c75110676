package engine

import (
	"fmt"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/cause"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport"
)

// DeadLetters is the channel of the messages whose handlers failed with no caller to tell.
// A letter that is settled, by a retry or a discard, stays in the outbox until those before it have gone.
type DeadLetters struct {
	Channel *Channel
	tables  *builtin.Tables
	engine  *Engine
}

// IsSettled reports whether a letter that is still in the outbox has been retried or discarded.
func (d DeadLetters) IsSettled(letter Position) bool {
	_, settled := d.tables.Settled().Get(letter.Seq)
	return settled
}

// Waiting returns how many letters are yet to be retried, discarded or acked.
func (d DeadLetters) Waiting() uint64 {
	notes := d.tables.Settled()
	settled := uint64(notes.Len())
	notes.ByKey().EachFrom(d.Channel.Outbox.Trimmed().Seq+1, true, func(uint64, struct{}) bool {
		settled-- // its letter has gone
		return true
	})
	return d.Channel.Unacked() - min(settled, d.Channel.Unacked())
}

// settle notes a letter as settled, and acks the settled letters at the front, which need no note after that.
func (d DeadLetters) settle(letter Position) {
	const notesAtOnce = 4096
	notes := d.tables.Settled()
	notes.GetOrAdd(letter.Seq)
	for p := range d.Channel.Positions(Position{}) {
		if !d.IsSettled(p) {
			break
		}
		d.Channel.Ack(p)
	}
	for range notesAtOnce {
		seq, _, found := notes.ByKey().End(false)
		if !found || seq > d.Channel.acked.Seq {
			return
		}
		notes.Delete(seq)
	}
}

// fail makes a dead letter of a message whose handler has failed. If the message must wait for
// room instead, in the channel that the handler sent on or in the dead letters', it returns that channel.
func (d DeadLetters) fail(source, channel string, m transport.Message, failure error, limit Limit) (blocker *Channel) {
	return d.failAs(transport.DeadLetter{Message: m, Source: source, Channel: channel}, failure, limit)
}

// failAs is fail, for a letter that lacks only its cause and its time.
func (d DeadLetters) failAs(letter transport.DeadLetter, failure error, limit Limit) (blocker *Channel) {
	blocker = BlockerOf(failure)
	switch {
	case blocker != nil:
	case d.Channel.Blocks(limit):
		blocker = d.Channel
	default:
		d.add(letter, failure)
	}
	return blocker
}

func (d DeadLetters) add(letter transport.DeadLetter, failure error) {
	e := d.engine
	e.Counters.DeadLetters++
	m := letter.Message
	letter.Cause = MessageName(e.schema, m.Type) + ": " + txn.Describe(failure)
	letter.At = e.now
	letter.Message.Payload = m.Payload[:min(len(m.Payload), transport.MaxMessageBytes)]
	payload := letter.AppendTo(nil)
	e.Draft.ops = appendSend(e.Draft.ops, txn.Send{Payload: payload})
	d.Channel.Outbox.Add(e.epoch, 0, payload)

	details := []any{"source", letter.Source, "seq", m.Position.Seq, "cause", letter.Cause}
	if stack := stackOf(failure); stack != "" {
		details = append(details, "stack", stack)
	}
	e.Complain("a message went to the dead letters", details...)
}

// CursorAt returns a cursor whose next message is the letter at a position, if there is one.
func (DeadLetters) CursorAt(at Position) outbox.Cursor {
	return outbox.Cursor{After: Position{Epoch: at.Epoch, Seq: max(at.Seq, 1) - 1}}
}

// Settle ends the dead letter at a position, unless it is to be retried and fails again. The letter must be in memory.
func (d DeadLetters) Settle(at Position, retry bool) error {
	e := d.engine
	cursor := d.CursorAt(at)
	batch := d.Channel.Read(&cursor)
	if batch.Empty() || batch.First != at || d.IsSettled(at) {
		return fmt.Errorf("there is no dead letter at %v", at)
	}
	if retry {
		if err := d.retry(batch.Pop()); err != nil {
			return err
		}
	}
	d.settle(at)
	e.Draft.CommitBuiltin()
	return nil
}

func (d DeadLetters) retry(stored transport.Message) error {
	e := d.engine
	var letter transport.DeadLetter
	if err := letter.Decode(stored.Payload); err != nil {
		return err
	}
	if len(letter.Answer) > 0 {
		return e.Effects.retry(letter, stored.Position.Seq)
	}
	if err := e.Shard.admit(&e.Shard.Routing, letter.Message); err != nil {
		return err
	}
	e.Counters.Processed++
	origin := cause.Origin{Kind: cause.Retry, Source: letter.Source}
	channel := e.Channels.Named(letter.Channel) // nil for a message that is the app's own
	if channel != nil {
		origin.Channel = channel.id
	}
	start := len(e.Draft.ops)
	_, err := e.handle(new(callTask(letter.Message, stored.Position.Seq, NoLimit)), channel)
	e.Draft.attribute(start, origin, letter.Message)
	return err
}

// MessageName returns what to call a type of message in a log.
func MessageName(schema *model.Schema, id uint32) string {
	if m := schema.MessageWithID(id); m != nil {
		return m.Name
	}
	if id == transport.TypeUnreadable {
		return "unreadable input"
	}
	return fmt.Sprintf("message type %d", id)
}
