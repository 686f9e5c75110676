package replay

import (
	"bytes"
	"iter"
	"slices"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/store"
)

// Fields is a MessagePack map from id to value. It is never changed in place.
type Fields []byte

// readFields passes over a map of fields, checks its ids, and returns it.
func readFields(in *wire.Reader) Fields {
	ahead := *in
	start := in.Offset()
	for n := in.Map(); n > 0 && in.Err() == nil; n-- {
		in.Uint(16)
		in.Skip()
	}
	return ahead.Rest()[:in.Offset()-start]
}

func (f Fields) all() iter.Seq2[uint16, []byte] {
	return func(yield func(uint16, []byte) bool) {
		if len(f) == 0 {
			return
		}
		in := wire.NewReader(f)
		for range in.Map() {
			if !yield(uint16(in.Uint(16)), in.Value()) {
				return
			}
		}
	}
}

func (f Fields) find(id uint16) []byte {
	in := wire.NewReader(f)
	if len(f) == 0 || !in.SeekField(id) {
		return nil
	}
	return in.Value()
}

// Get returns a field's value, which is its type's zero if it has never been set.
func (f Fields) Get(field *model.Field) []byte {
	if value := f.find(field.ID); value != nil {
		return value
	}
	return zeroOf(field.Type.Kind)
}

// Position returns the number that orders a row in a list or a queue.
func (f Fields) Position() int64 {
	r := wire.NewReader(f.find(store.PositionField))
	if !r.More() {
		return 0
	}
	return r.Int(64)
}

// appendMerged appends f as it is after some changes.
func (f Fields) appendMerged(b []byte, changes Fields) []byte {
	b, merged := wire.BeginFields(b)
	changed := make([]uint16, 0, 16)
	for id, change := range changes.all() {
		if wire.IsSuffix(change) {
			change = wire.WithSuffix(f.find(id), change)
		}
		b = append(merged.Add(b, id), change...)
		changed = append(changed, id)
	}
	for id, value := range f.all() {
		if !slices.Contains(changed, id) {
			b = append(merged.Add(b, id), value...)
		}
	}
	return b
}

// zeroOf returns what generated code writes for a type's zero.
func zeroOf(kind model.Kind) []byte {
	if kind == builtin.ScheduleKind {
		return builtin.Schedule{}.AppendTo(nil)
	}
	return jsonform.Zero(kind)
}

// appendSet adds a field as generated code for the current model would write
// it: not at all if it is zero, and without whatever has been retired from it.
func (s *State) appendSet(b []byte, to wire.Fields, f *model.Field, value []byte) []byte {
	if f.Type.Kind == model.ValueKind || f.Type.Elem != nil {
		value = s.appendCurrent(nil, f.Type, wire.NewReader(value))
	}
	if bytes.Equal(value, zeroOf(f.Type.Kind)) {
		return b
	}
	return append(to.Add(b, f.ID), value...)
}

func (s *State) appendCurrent(b []byte, t model.Type, in *wire.Reader) []byte {
	switch {
	case t.Kind == model.OptionalKind && in.Nil():
		return wire.AppendNil(b)
	case t.Kind == model.OptionalKind:
		return s.appendCurrent(b, *t.Elem, in)
	case t.Kind == model.ListKind:
		n := in.Array()
		b = wire.AppendArray(b, n)
		for range n {
			b = s.appendCurrent(b, *t.Elem, in)
		}
		return b
	case t.Kind != model.ValueKind || s.values[t.Name] == nil:
		return append(b, in.Value()...)
	}
	b, to := wire.BeginFields(b)
	declared := Table{Entity: s.values[t.Name]}
	for id, value := range readFields(in).all() {
		if f := declared.Field(id); f != nil && !f.Retired {
			b = s.appendSet(b, to, f, value)
		}
	}
	return b
}
