package engine

import (
	"fmt"
	"slices"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/op"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

// Channels is all of an app's channels.
type Channels struct {
	all      []*Channel // that for dead letters, the model's, the two that are internal, and any that are carried
	declared int
	draft    *Draft
	tables   *builtin.Tables
}

func (cs *Channels) init(schema *model.Schema, binding txn.Binding, draft *Draft, config outbox.Config) {
	*cs = Channels{draft: draft, tables: binding.State.Builtin, declared: len(schema.Channels)}
	own := func(name string, id uint32) []*model.Channel {
		return []*model.Channel{{Decl: model.Decl{Name: name}, ID: id, Model: schema.Name}}
	}
	all := slices.Concat(own(model.DeadLetters, 0), schema.Channels, own(builtin.LocalChannel, model.LocalChannelID), own(builtin.RemoteChannel, model.RemoteChannelID))
	for _, declared := range all {
		cs.all = append(cs.all, newChannel(schema, declared, binding, config))
	}
}

// carry adds the channels that only a later model has. They keep their messages, and no client can reach them.
func (cs *Channels) carry(later *model.Schema, config outbox.Config) {
	for _, declared := range later.Channels {
		if cs.byID(declared.ID) == nil {
			cs.all = append(cs.all, newChannel(later, declared, txn.Binding{}, config))
		}
	}
}

// All returns the channels, starting with that for dead letters.
func (cs *Channels) All() []*Channel { return cs.all }

// Declared returns the model's channels.
func (cs *Channels) Declared() []*Channel { return cs.all[1:][:cs.declared] }

// Named returns the channel that has a name, or nil. It never returns one that is internal or carried.
func (cs *Channels) Named(name string) *Channel {
	for _, c := range cs.all[:1+cs.declared] {
		if c.Name == name {
			return c
		}
	}
	return nil
}

func (cs *Channels) byID(id uint32) *Channel {
	for _, c := range cs.all {
		if c.id == id {
			return c
		}
	}
	return nil
}

// Err returns a failure of the disk under an outbox.
func (cs *Channels) Err() error {
	for _, c := range cs.all {
		if err := c.Outbox.Err(); err != nil {
			return fmt.Errorf("spilling channel %s: %w", c.Name, err)
		}
	}
	return nil
}

// HasAcks reports whether a record would trim an outbox, or store a group's position.
func (cs *Channels) HasAcks() bool { return slices.ContainsFunc(cs.all, (*Channel).hasAcks) }

// ReleaseAll lets receivers read every message, for a caller whose records are stable as soon as they are sealed.
func (cs *Channels) ReleaseAll() {
	for _, c := range cs.all {
		c.Release(c.Outbox.Last())
	}
}

// Check returns an error if an invariant of a primary's channels is broken, between batches.
func (cs *Channels) Check() error {
	for _, c := range cs.all {
		if err := c.check(); err != nil {
			return fmt.Errorf("channel %s: %w", c.Name, err)
		}
	}
	return nil
}

func (cs *Channels) reset() {
	for _, c := range cs.all {
		c.reset()
	}
}

// seal adds each channel's trim to the batch's record.
func (cs *Channels) seal() {
	for _, c := range cs.all {
		if c.acked.After(c.Outbox.Trimmed()) {
			c.trim(cs.draft, c.acked)
		}
	}
}

// apply repeats an operation on an outbox, from a record of an epoch.
func (cs *Channels) apply(code op.Code, r *wire.Reader, epoch uint64) {
	id := uint32(r.Uint(32))
	c := cs.byID(id)
	switch {
	case c == nil:
		r.Fail(fmt.Errorf("the model has no channel with id %d", id))
	case code == op.Send:
		c.Outbox.Add(epoch, uint32(r.Uint(32)), r.Raw())
	case code == op.Trim:
		c.Outbox.Trim(journal.ReadPosition(r))
	case code == op.Outbox:
		c.Outbox.Restore(journal.ReadPosition(r), journal.ReadPosition(r))
	default:
		batch := frame.Batch{First: journal.ReadPosition(r), Packed: r.Raw()}
		last, err := batch.Check()
		if err != nil {
			r.Fail(err)
			return
		}
		c.Outbox.Backfill(batch, last)
	}
}
