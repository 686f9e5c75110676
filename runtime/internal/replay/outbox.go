package replay

import (
	"fmt"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/op"
	"github.com/tandem-platform/tandem/runtime/internal/ring"
	"github.com/tandem-platform/tandem/transport"
)

// outbox keeps no more of a channel's unacked messages than the state's hash needs.
type outbox struct {
	trimmed, last journal.Position
	queued        ring.Queue[queued]
	hash          uint64 // of all those
}

type queued struct {
	position journal.Position
	hash     uint64
}

// ChannelName returns the name of the channel with an id, or "" if the model has none.
func (s *State) ChannelName(id uint32) string {
	switch id {
	case 0:
		return model.DeadLetters
	case model.LocalChannelID:
		return builtin.LocalChannel
	case model.RemoteChannelID:
		return builtin.RemoteChannel
	}
	for i := 0; s.Schema != nil && i < len(s.Schema.Channels); i++ {
		if c := s.Schema.Channels[i]; c.ID == id {
			return c.Name
		}
	}
	return ""
}

func (s *State) outbox(id uint32) *outbox {
	if s.outboxes[id] == nil {
		s.outboxes[id] = new(outbox)
	}
	return s.outboxes[id]
}

func (s *State) applyToOutbox(code op.Code, in *wire.Reader) {
	id := uint32(in.Uint(32))
	if s.outboxes[id] == nil && s.ChannelName(id) == "" {
		in.Fail(fmt.Errorf("the model has no channel with id %d", id))
		return
	}
	o := s.outbox(id)
	switch code {
	case op.Send:
		o.last = journal.Position{Epoch: s.Position.Epoch, Seq: o.last.Seq + 1}
		m := transport.Message{Position: o.last, Type: uint32(in.Uint(32)), Payload: in.Raw()}
		s.enqueue(id, m)
		s.transaction.Sends = append(s.transaction.Sends, Send{id, m})
	case op.Trim:
		o.trim(journal.ReadPosition(in))
	case op.Outbox:
		o.trimmed, o.last = journal.ReadPosition(in), journal.ReadPosition(in)
	default:
		batch := frame.Batch{First: journal.ReadPosition(in), Packed: in.Raw()}
		if _, err := batch.Check(); err != nil {
			in.Fail(err)
			return
		}
		for !batch.Empty() {
			s.enqueue(id, batch.Pop())
		}
	}
}

func (s *State) enqueue(channel uint32, m transport.Message) {
	o, hash := s.outboxes[channel], engine.HashQueued(&s.scratch, channel, m)
	o.queued.Push(queued{m.Position, hash})
	o.hash += hash
}

func (o *outbox) trim(upTo journal.Position) {
	if upTo.After(o.trimmed) {
		o.trimmed = upTo
	}
	for o.queued.Len() > 0 && !o.queued.Front().position.After(o.trimmed) {
		o.hash -= o.queued.Pop().hash
	}
}
