package replay

import (
	"iter"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/op"
	"github.com/tandem-platform/tandem/runtime/internal/store"
)

// watermark is how far a source's messages have been processed.
type watermark struct {
	position journal.Position
	instance uint64
}

// Hash returns what a node of the current model reports for this state: the
// sum of the hashes of the operations that its snapshot would have.
func (s *State) Hash() (hash uint64) {
	var b []byte
	add := func(operation []byte) { hash, b = hash+xxhash.Sum64(operation), operation[:0] }
	addOutbox := func(id uint32) {
		o := s.outbox(id)
		add(o.last.AppendTo(o.trimmed.AppendTo(wire.AppendUint(op.Begin(b, op.Outbox), uint64(id)))))
		hash += o.hash
	}
	add(wire.AppendInt(op.Begin(b, op.Time), s.Time.UnixNano()))
	for name, m := range s.sources {
		add(wire.AppendUint(m.position.AppendTo(wire.AppendString(op.Begin(b, op.Watermark), name)), m.instance))
	}
	for id, content := range s.Segments {
		add(op.AppendSegment(b, id, content))
	}
	addOutbox(0)
	for i := 0; s.Schema != nil && i < len(s.Schema.Channels); i++ {
		addOutbox(s.Schema.Channels[i].ID)
	}
	for _, id := range []uint32{model.LocalChannelID, model.RemoteChannelID} {
		if s.outbox(id).last != (journal.Position{}) {
			addOutbox(id)
		}
	}
	for row := range s.Rows() {
		add(s.appendWhole(b, row))
	}
	return hash
}

// Rows visits the roots and all that they hold. It keeps a stack of its own,
// because entities nest to any depth.
func (s *State) Rows() iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		for stack := []*Row{s.Root, s.Runtime}; len(stack) > 0; {
			row := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if row == nil {
				continue
			} else if !yield(row) {
				return
			}
			for _, c := range row.owned {
				stack = append(stack, c.ordered...)
				for _, held := range c.byKey {
					stack = append(stack, held)
				}
			}
		}
	}
}

func (s *State) appendWhole(b []byte, row *Row) []byte {
	code := op.Insert
	if row.In == nil {
		code = op.Update
	}
	b = wire.AppendUint(wire.AppendInt(op.Begin(b, code), row.Table.ID), uint64(row.slot))
	if c := row.In; c != nil {
		b = wire.AppendUint(wire.AppendUint(wire.AppendInt(b, c.Owner.Table.ID), uint64(c.FieldID)), uint64(c.Owner.slot))
		b = append(b, row.Key...)
		if row.Key == "" {
			b = wire.AppendNil(b)
		}
	}
	b, fields := wire.BeginFields(b)
	if row.position != 0 {
		b = wire.AppendInt(fields.Add(b, store.PositionField), row.position)
	}
	for i := range row.Table.Fields {
		if value := row.Fields.find(row.Table.Fields[i].ID); value != nil {
			b = s.appendSet(b, fields, &row.Table.Fields[i], value)
		}
	}
	return b
}
