package engine

import (
	"iter"
	"slices"
	"strconv"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/op"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/runtime/internal/ring"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/frame"
	"github.com/tandem-platform/tandem/transport/shard"
)

// Channel is one of the model's channels, or that for dead letters.
type Channel struct {
	Name    string
	Model   string // the one that declares it
	Outbox  *outbox.Outbox
	Routing shard.Routing

	schema    *model.Schema
	declared  *model.Channel
	id        uint32
	routes    []txn.Handler // one for each of its messages; Handle is nil if the app has none
	keyFields []keyField

	// Only a primary has these. acked <= released <= sealed <= Outbox.Last().
	groups   []*Group
	acked    Position // by them all
	released Position
	sealed   Position
	held     ring.Queue[heldSends] // at most one for each record in the node's window
}

// heldSends says that the messages up to last may leave once a record is stable.
type heldSends struct {
	record uint64
	last   Position
}

func (e *Engine) newChannel(declared *model.Channel) *Channel {
	c := &Channel{Name: declared.Name, Model: declared.Model, id: declared.ID, Outbox: outbox.New(e.config.Outbox, strconv.FormatUint(uint64(declared.ID), 10))}
	c.schema, c.declared, c.keyFields, c.Routing = e.schema, declared, e.guessKeyFields(declared), shard.NewRouting(e.schema, declared)
	if c.IsDeadLetters() {
		c.Routing = e.routing // commands come on it
	}
	for _, name := range declared.Messages {
		route := txn.Handler{Type: e.schema.Message(name).ID}
		if i := slices.IndexFunc(e.binding.Handlers, func(h txn.Handler) bool { return h.Type == route.Type && !h.Command }); i >= 0 {
			route = e.binding.Handlers[i]
		}
		c.routes = append(c.routes, route)
	}
	return c
}

func (c *Channel) carries(messageType uint32) bool {
	return slices.ContainsFunc(c.routes, func(h txn.Handler) bool { return h.Type == messageType })
}

func (c *Channel) isQuery(messageType uint32) bool {
	return slices.ContainsFunc(c.routes, func(h txn.Handler) bool { return h.Type == messageType && h.Query })
}

// Channels returns all the channels.
func (e *Engine) Channels() []*Channel { return e.channels }

// Channel returns the channel called name, or nil.
func (e *Engine) Channel(name string) *Channel {
	for _, c := range e.channels {
		if c.Name == name {
			return c
		}
	}
	return nil
}

func (e *Engine) channelByID(id uint32) *Channel {
	for _, c := range e.channels {
		if c.id == id {
			return c
		}
	}
	return nil
}

// IsDeadLetters reports whether this is the channel for dead letters.
func (c *Channel) IsDeadLetters() bool { return c.id == 0 }

// Read returns the next released messages that are not yet acked, or an empty batch.
func (c *Channel) Read(cursor *outbox.Cursor) frame.Batch {
	if c.acked.After(cursor.After) {
		cursor.After = c.acked
	}
	return c.Outbox.Read(cursor, c.released)
}

// Waiting visits the released messages that are not yet acked.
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

// Filter returns that which a subscriber has asked for, or nil if it has not.
func (c *Channel) Filter(text string) (filter *shard.Filter, err error) {
	if text != "" {
		filter, err = shard.ParseFilter(c.schema, c.declared, text)
	}
	return filter, err
}

// HasAcks reports whether a record would trim an outbox.
func (e *Engine) HasAcks() bool {
	for _, c := range e.channels {
		if c.acked.After(c.Outbox.Trimmed()) || slices.ContainsFunc(c.groups, (*Group).unstored) {
			return true
		}
	}
	return false
}

// Release lets the messages of the records up to stable be read.
func (e *Engine) Release(stable uint64) {
	for _, c := range e.channels {
		for c.held.Len() > 0 && c.held.Front().record <= stable {
			c.released = c.held.Pop().last
		}
	}
}

// seal appends the channel's part of a record.
func (c *Channel) seal(record []byte, seq uint64) []byte {
	if last := c.Outbox.Last(); last != c.sealed {
		c.sealed = last
		c.held.Push(heldSends{seq, last})
	}
	if c.acked.After(c.Outbox.Trimmed()) {
		c.Outbox.Trim(c.acked)
		record = c.acked.AppendTo(c.beginOp(record, op.Trim))
	}
	return record
}

func (c *Channel) beginOp(b []byte, code op.Code) []byte {
	return wire.AppendUint(op.Begin(b, code), uint64(c.id))
}

// reset forgets all that is not replicated.
func (c *Channel) reset() {
	c.acked, c.released, c.sealed, c.held = c.Outbox.Trimmed(), c.Outbox.Trimmed(), Position{}, ring.Queue[heldSends]{}
	c.groups = nil
	c.addGroup("", c.acked)
}
