package cdc

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
)

// A value that would take more columns than this is one column of JSON. So are
// all of a table's values, if they would take it past maxFlatColumns.
const (
	maxValueColumns = 32
	maxFlatColumns  = 256
)

// layout is the tables of one version of a model. It never changes.
type layout struct {
	tables []*Table // the root first
	byID   map[int64]*Table
	hash   string

	state  *replay.State
	schema *model.Schema
	codec  *jsonform.Codec
}

// shape is one of the state's tables, with the fields that hold its rows.
type shape struct {
	*replay.Table
	holders []holding
}

type holding struct {
	owner *shape
	field *model.Field
}

func newLayout(state *replay.State) *layout {
	l := &layout{byID: map[int64]*Table{}, state: state, schema: state.Schema, codec: state.Codec}
	shapes, names := shapesOf(state), newNames(maxTableNameBytes)
	for i, s := range shapes {
		table := &Table{Name: names.take(s.Name, fmt.Sprint(s.ID)), layout: l, number: i, holders: map[holder]string{}}
		l.tables, l.byID[s.ID] = append(l.tables, table), table
	}
	for i, s := range shapes {
		for _, h := range s.holders {
			l.tables[i].holders[holder{h.owner.ID, h.field.ID}] = l.byID[h.owner.ID].Name + "." + h.field.Name
		}
		l.tables[i].Columns = l.columns(s, maxValueColumns)
		if len(l.tables[i].Columns) > maxFlatColumns {
			l.tables[i].Columns = l.columns(s, 0)
		}
	}
	l.hash = l.digest()
	return l
}

// shapesOf returns the root, and all that it can hold.
func shapesOf(state *replay.State) []*shape {
	if state.Schema.Root == "" {
		return nil
	}
	shapes := []*shape{{Table: state.Root.Table}}
	byID := map[int64]*shape{shapes[0].ID: shapes[0]}
	for next := 0; next < len(shapes); next++ {
		owner := shapes[next]
		for i := 0; owner.Entity != nil && i < len(owner.Entity.Fields); i++ {
			f := &owner.Entity.Fields[i]
			if !f.Type.IsCollection() {
				continue
			}
			held := state.Held(owner.Table, f)
			if byID[held.ID] == nil {
				byID[held.ID] = &shape{Table: held}
				shapes = append(shapes, byID[held.ID])
			}
			byID[held.ID].holders = append(byID[held.ID].holders, holding{owner, f})
		}
	}
	return shapes
}

func (l *layout) columns(s *shape, maxPerValue int) (columns []*Column) {
	own := func(name string, role Role, kind model.Kind) {
		columns = append(columns, &Column{Name: name, Role: role, Kind: kind, layout: l, of: model.Type{Kind: kind}})
	}
	own("_id", ID, model.Int64)
	if slices.ContainsFunc(s.holders, func(h holding) bool { return len(h.owner.holders) > 0 }) {
		own("_owner", Owner, model.Int64)
	}
	if len(s.holders) > 1 {
		own("_in", In, model.Text)
	}
	if s.Key == nil && slices.ContainsFunc(s.holders, func(h holding) bool { return h.field.Type.Kind != model.EntityKind }) {
		own("_position", Position, model.Int64)
	}
	names := newNames(maxColumnNameBytes)
	add := func(role Role, field *model.Field, path ...*model.Field) {
		parts := l.flatten(field.Name, field.Type, path, maxValueColumns)
		if len(parts) > maxPerValue {
			parts = l.flatten(field.Name, field.Type, path, 0)
		}
		for _, c := range parts {
			c.Name, c.Role = names.take(c.Name, fmt.Sprint(field.ID, idsOf(c.path))), role
		}
		columns = append(columns, parts...)
	}
	if s.Key != nil && s.Entity != nil {
		add(Key, new(s.Entity.KeyField()))
	} else if s.Key != nil {
		add(Key, &model.Field{Decl: model.Decl{Name: "key"}, Type: *s.Key})
	}
	for _, field := range s.Fields {
		add(Field, &field, &field)
	}
	return columns
}

func idsOf(path []*model.Field) (ids []uint16) {
	for _, field := range path {
		ids = append(ids, field.ID)
	}
	return ids
}

// flatten returns a column for each of a value's fields, if it has up to so many. Anything else has one.
func (l *layout) flatten(name string, t model.Type, path []*model.Field, most int) (columns []*Column) {
	if t.Kind == model.OptionalKind {
		t = *t.Elem
	}
	whole := &Column{Name: name, Kind: t.Kind, layout: l, of: t, path: path}
	switch t.Kind {
	case model.InlineKind:
		whole.Kind, whole.MaxBytes = model.Text, l.schema.Inline(t.Name).Max
	case model.ListKind:
		whole.Kind = model.ValueKind
	case model.ValueKind:
		fields := l.schema.Value(t.Name).Fields
		for i := 0; i < len(fields) && len(columns) <= most; i++ {
			if f := &fields[i]; !f.Retired {
				columns = append(columns, l.flatten(name+"_"+f.Name, f.Type, append(slices.Clip(path), f), most)...)
			}
		}
	}
	if len(columns) == 0 || len(columns) > most {
		return []*Column{whole}
	}
	return columns
}

// digest covers whatever a sink could have stored: the names in enums and in JSON too.
func (l *layout) digest() string {
	digest, described := xxhash.New(), map[string]bool{}
	var describe func(t model.Type)
	describe = func(t model.Type) {
		fmt.Fprint(digest, " ", t.Kind)
		if t.Elem != nil {
			describe(*t.Elem)
		} else if described[t.Name] {
			return
		}
		described[t.Name] = true
		for i := 0; t.Kind == model.EnumKind && i < len(l.schema.Enum(t.Name).Constants); i++ {
			c := l.schema.Enum(t.Name).Constants[i]
			fmt.Fprint(digest, " ", c.Name, "=", c.Number)
		}
		for i := 0; t.Kind == model.ValueKind && i < len(l.schema.Value(t.Name).Fields); i++ {
			f := l.schema.Value(t.Name).Fields[i]
			fmt.Fprint(digest, " ", f.Name, "=", f.ID, f.Retired)
			describe(f.Type)
		}
	}
	for _, table := range l.tables {
		fmt.Fprint(digest, "\n", table.Name, table.holders)
		for _, c := range table.Columns {
			fmt.Fprint(digest, "\n ", c.Name, c.Role, c.MaxBytes, idsOf(c.path))
			describe(c.of)
		}
	}
	return fmt.Sprintf("%016x", digest.Sum64())
}

// snapshot inserts every row of the state, which must not change meanwhile.
func (l *layout) snapshot() iter.Seq[Change] {
	return func(yield func(Change) bool) {
		type place struct {
			rank uint64
			row  *replay.Row
		}
		var places []place
		for row := range l.state.Rows() {
			if table := l.byID[row.Table.ID]; table != nil {
				places = append(places, place{table.rank(row), row})
			}
		}
		slices.SortFunc(places, func(a, b place) int { return cmp.Compare(a.rank, b.rank) })
		change := Change{Op: Insert, Record: l.state.Position.Seq, unixNanos: l.state.Time.UnixNano()}
		for _, p := range places {
			change.Table = l.byID[p.row.Table.ID]
			change.row = p.row
			change.now = p.row.Fields
			if !yield(change) {
				return
			}
		}
	}
}
