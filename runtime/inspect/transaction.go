package inspect

import (
	"cmp"
	"slices"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/cause"
	"github.com/tandem-platform/tandem/runtime/internal/op"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
)

var verbs = [...]string{op.Insert: "insert", op.Update: "update", op.Delete: "delete"}

// shows reports whether a change is one that an app's author would know of. If
// only is not nil, an update must be to that field.
func shows(c replay.Change, only *model.Field) bool {
	return !c.Row.Table.IsPrivate() && (c.Kind != op.Update || slices.ContainsFunc(c.Row.Table.Fields, func(f model.Field) bool {
		return (only == nil || only.ID == f.ID) && differs(&f, c.Old, c.New)
	}))
}

func (t *text) change(c replay.Change, only *model.Field) {
	t.next()
	t.raw("{")
	t.string("op", verbs[c.Kind])
	t.string("path", t.state.PathOf(c.Row))
	if c.Kind == op.Update && c.Old == nil { // a root's first
		c.Old = replay.Fields{}
	}
	if c.Kind != op.Insert {
		t.name("old")
		t.row(c.Row, c.Old, c.New, only)
	}
	if c.Kind != op.Delete {
		t.name("new")
		t.row(c.Row, c.New, c.Old, only)
	}
	t.raw("}")
}

func (t *text) cause(c *cause.Cause) {
	if c == nil {
		return
	}
	t.name("cause")
	t.raw("{")
	t.string("kind", c.Kind.String())
	if c.Channel != 0 {
		t.string("channel", t.state.ChannelName(c.Channel))
	}
	switch {
	case c.Source == "":
	case c.Kind == cause.Call, c.Kind == cause.Command:
		t.string("key", c.Source)
	case c.Kind == cause.Answer:
		t.string("effect", c.Source)
	default:
		t.string("source", c.Source)
		t.string("position", transport.Position{Epoch: c.Epoch, Seq: c.Seq}.String())
	}
	if c.Name != "" {
		t.string("caller", c.Name)
	}
	if c.TraceParent != "" {
		t.string("traceparent", c.TraceParent)
	}
	if c.Kind != cause.Start && c.Kind != cause.Local && c.Kind != cause.Reply && c.Kind != cause.Migration {
		t.message(transport.Message{Type: c.Type, Payload: c.Payload})
	}
	t.raw("}")
}

func (t *text) sends(sends []replay.Send) {
	if len(sends) == 0 {
		return
	}
	t.name("sends")
	t.raw("[")
	for _, send := range sends {
		t.next()
		t.raw("{")
		t.string("channel", t.state.ChannelName(send.Channel))
		t.string("position", send.Position.String())
		if letter := new(transport.DeadLetter); send.Channel == 0 && letter.Decode(send.Payload) == nil {
			t.string("source", letter.Source)
			t.string("error", letter.Cause)
			send.Message = letter.Message
		}
		if send.Channel == model.LocalChannelID || send.Channel == model.RemoteChannelID {
			t.post(send.Message)
		} else {
			t.message(send.Message)
		}
		t.raw("}")
	}
	t.raw("]")
}

// transaction adds one to an array, unless there is nothing to tell of it.
func (t *text) transaction(tx *replay.Transaction) error {
	if tx.Cause == nil && len(tx.Sends) == 0 && !slices.ContainsFunc(tx.Changes, func(c replay.Change) bool { return shows(c, nil) }) {
		return nil
	}
	t.next()
	t.raw("{")
	t.members(tx)
	t.raw("}")
	return t.err
}

// members adds those of a transaction's object.
func (t *text) members(tx *replay.Transaction) {
	t.cause(tx.Cause)
	t.name("changes")
	t.raw("[")
	for _, c := range tx.Changes {
		if shows(c, nil) {
			t.change(c, nil)
		}
	}
	t.raw("]")
	t.sends(tx.Sends)
	t.starts(tx.Changes)
}

func (t *text) starts(changes []replay.Change) {
	begun := false
	for _, c := range changes {
		id, effect, isEffect := c.Effect()
		if !isEffect || c.Kind != op.Insert {
			continue
		}
		if !begun {
			begun = true
			t.name("starts")
			t.raw("[")
		}
		t.next()
		t.raw("{")
		t.string("effect", id)
		t.message(effect.Message())
		t.raw("}")
	}
	if begun {
		t.raw("]")
	}
}

// post adds members for a message from the app to itself, or for a deferred reply.
func (t *text) post(m transport.Message) {
	post, err := builtin.ParsePost(m.Payload)
	t.err = cmp.Or(t.err, err)
	if post.Ticket == "" {
		t.message(transport.Message{Type: m.Type, Payload: post.Payload})
		return
	}
	t.string("ticket", post.Ticket)
	t.outcome(frame.Reply{Outcome: post.Outcome, Type: m.Type, Payload: post.Payload})
}

func (t *text) outcome(reply frame.Reply) {
	payload := reply.Payload
	switch reply.Outcome {
	case frame.Done:
	case frame.Deferred:
		t.string("deferred", string(reply.Payload))
	default:
		t.string("error", client.ErrorOf(&reply).Error())
		_, payload = reply.Cause()
	}
	if reply.Type != 0 {
		t.message(transport.Message{Type: reply.Type, Payload: payload})
	}
}
