package engine

import (
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/op"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/shard"
)

// Channel is one of the model's channels, that for dead letters, or one of the two for the app's messages to itself.
type Channel struct {
	Name    string
	Model   string // the one that declares it
	Outbox  *outbox.Outbox
	Routing shard.Routing
	// Direction is as this app sees it. From names the model of the only app that sends on it, if there is one.
	Direction model.Direction
	From      string

	schema   *model.Schema
	declared *model.Channel
	id       uint32
	routes   []route     // one for each of its messages
	table    *tableLimit // nil unless this only stands for a table

	// Only a primary has these. acked <= released <= Outbox.Last().
	groups   []*Group
	acked    Position // by them all
	released Position
}

func newChannel(schema *model.Schema, declared *model.Channel, binding txn.Binding, config outbox.Config) *Channel {
	c := &Channel{
		Name: declared.Name, Model: declared.Model, Routing: shard.NewRouting(schema, declared),
		Outbox:    outbox.New(config, strconv.FormatUint(uint64(declared.ID), 10)),
		Direction: schema.DirectionOf(declared), From: declared.From, schema: schema, declared: declared, id: declared.ID,
	}
	if c.IsDeadLetters() {
		c.Routing = shard.NewRouting(schema, nil) // commands come on it
	}
	for _, name := range declared.Messages {
		r := route{Handler: txn.Handler{Type: schema.Message(name).ID}}
		i := slices.IndexFunc(binding.Handlers, func(h txn.Handler) bool { return h.Type == r.Type && !h.Command })
		if i >= 0 {
			r.Handler = binding.Handlers[i]
		}
		if r.Lookahead != nil {
			r.hooks = r.Lookahead.Attach(binding.State)
		}
		c.routes = append(c.routes, r)
	}
	return c
}

// routeOf returns nil for a type of message that the channel does not carry.
func (c *Channel) routeOf(messageType uint32) *route {
	for i := range c.routes {
		if c.routes[i].Type == messageType {
			return &c.routes[i]
		}
	}
	return nil
}

func (c *Channel) carries(messageType uint32) bool { return c.routeOf(messageType) != nil }

// IsQuery reports whether the handler of a type of message only reads.
func (c *Channel) IsQuery(messageType uint32) bool {
	r := c.routeOf(messageType)
	return r != nil && r.Query
}

// Release lets receivers read the messages up to last. Their record must be stable.
func (c *Channel) Release(last Position) { c.released = last }

// Released returns the position of the last message that receivers may read.
func (c *Channel) Released() Position { return c.released }

// Unacked returns how many messages the channel's outbox holds.
func (c *Channel) Unacked() uint64 {
	last := c.Outbox.Last().Seq
	return last - min(c.Outbox.Trimmed().Seq, last)
}

// IsDeadLetters reports whether this is the channel for dead letters.
func (c *Channel) IsDeadLetters() bool { return c.id == 0 }

// IsInternal reports whether the channel carries the app's messages to itself.
func (c *Channel) IsInternal() bool {
	return c.id == model.LocalChannelID || c.id == model.RemoteChannelID
}

// IsDormant reports whether the channel is internal, and has never been used. Snapshots and statuses leave it out.
func (c *Channel) IsDormant() bool { return c.IsInternal() && c.Outbox.Last() == Position{} }

// Read returns the next released messages that are not yet acked, or an empty batch.
func (c *Channel) Read(cursor *outbox.Cursor) frame.Batch {
	if c.acked.After(cursor.After) {
		cursor.After = c.acked
	}
	return c.Outbox.Read(cursor, c.released)
}

// Positions visits those of the released messages after a position that are not yet acked.
func (c *Channel) Positions(after Position) iter.Seq[Position] {
	if c.acked.After(after) {
		after = c.acked
	}
	return c.Outbox.Positions(after, c.released)
}

// Waiting visits the released messages that are not yet acked. The outbox must have no worker.
func (c *Channel) Waiting() iter.Seq[transport.Message] {
	return func(yield func(transport.Message) bool) {
		var cursor outbox.Cursor
		for batch := c.Read(&cursor); !batch.Empty(); batch = c.Read(&cursor) {
			for !batch.Empty() {
				if !yield(batch.Pop()) {
					return
				}
			}
		}
	}
}

// Ack lets go of the messages up to p, on behalf of every subscriber. The next record trims them.
func (c *Channel) Ack(p Position) {
	for _, g := range c.groups {
		for member := range g.members {
			g.Ack(member, p)
		}
	}
}

// Filter parses the filter that a subscriber has asked for. It returns nil if text is empty.
func (c *Channel) Filter(text string) (filter *shard.Filter, err error) {
	if text != "" {
		filter, err = shard.ParseFilter(c.schema, c.declared, text)
	}
	return filter, err
}

func (c *Channel) hasAcks() bool {
	return c.acked.After(c.Outbox.Trimmed()) || slices.ContainsFunc(c.groups, (*Group).unstored)
}

// trim lets go of the messages up to a position, in the batch under way.
func (c *Channel) trim(draft *Draft, upTo Position) {
	c.Outbox.Trim(upTo)
	draft.ops = upTo.AppendTo(c.beginOp(draft.ops, op.Trim))
}

func (c *Channel) beginOp(b []byte, code op.Code) []byte {
	return wire.AppendUint(op.Begin(b, code), uint64(c.id))
}

// reset forgets all that is not replicated.
func (c *Channel) reset() {
	c.acked = c.Outbox.Trimmed()
	c.released = c.acked
	c.groups = nil
	c.addGroup("", c.acked)
}

func (c *Channel) check() error {
	if c.acked.After(c.released) || c.released.After(c.Outbox.Last()) {
		return fmt.Errorf("it is acked to %v and released to %v, and ends at %v", c.acked, c.released, c.Outbox.Last())
	}
	for _, g := range c.groups {
		for _, member := range g.members {
			if g.stored.After(g.acked) || g.acked.After(member) {
				return fmt.Errorf("group %q is stored at %v and acked to %v, and a member to %v", g.name, g.stored, g.acked, member)
			}
		}
	}
	return nil
}
