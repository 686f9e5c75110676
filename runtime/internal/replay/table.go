package replay

import (
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/store"
)

// Table is the rows of one entity, or the values that one field holds, as the
// current model describes them.
type Table struct {
	ID     int64
	Name   string
	Entity *model.Struct // nil for values
	Key    *model.Type   // nil for the root, a nested entity, and whatever is in a list or a queue
	// Fields are those that a row holds, less the retired. A value is its row's
	// only field, and a set's rows have none.
	Fields []model.Field

	rows map[uint32]*Row // by slot
}

// Field returns the entity's field with an id, which may be a collection, or nil.
func (t *Table) Field(id uint16) *model.Field {
	for i := 0; t.Entity != nil && i < len(t.Entity.Fields); i++ {
		if t.Entity.Fields[i].ID == id {
			return &t.Entity.Fields[i]
		}
	}
	return nil
}

// Held returns the table of the rows in one of an entity's collections.
func (s *State) Held(owner *Table, field *model.Field) *Table {
	if name := field.Type.Entity(); name != "" {
		return s.tables[int64(s.Schema.Entity(name).ID)]
	}
	return s.tables[store.ItemsID(owner.ID, field.ID)]
}

// Adopt reads the state under another version of its model from now on. Rows are
// kept as they were written, and known by ids, so none has to change.
func (s *State) Adopt(schema *model.Schema) {
	s.Schema, s.Codec = schema, jsonform.New(schema)
	s.values = map[string]*model.Struct{}
	for _, value := range schema.Values {
		s.values[value.Name] = value
	}
	for _, entity := range schema.Entities {
		if table := s.declare(entity); entity.Name == schema.Root {
			s.Root = table.root()
		}
	}
	s.Runtime = s.declare(builtin.Declared()).root()
}

func (s *State) declare(entity *model.Struct) *Table {
	table := s.redefine(Table{ID: int64(entity.ID), Name: entity.Name, Entity: entity})
	for _, f := range entity.Fields {
		switch {
		case f.Name == entity.Key:
			table.Key = &f.Type
		case !f.Type.IsCollection() && !f.Retired:
			table.Fields = append(table.Fields, f)
		case f.Type.IsCollection() && f.Type.Entity() == "":
			items := s.redefine(Table{ID: store.ItemsID(table.ID, f.ID), Name: entity.Name + "." + f.Name, Key: f.Type.Key})
			if f.Type.Elem != nil {
				items.Fields = []model.Field{{Decl: model.Decl{Name: "value"}, ID: store.ValueField, Type: *f.Type.Elem}}
			}
		}
	}
	return table
}

func (s *State) redefine(next Table) *Table {
	table := s.tables[next.ID]
	if table == nil {
		table = &Table{rows: map[uint32]*Row{}}
		s.tables[next.ID] = table
	}
	next.rows = table.rows
	*table = next
	return table
}

func (t *Table) root() *Row {
	root := t.reserve(0)
	root.live = true
	return root
}

// reserve returns the row in a slot, which is not live if it has yet to be inserted.
func (t *Table) reserve(slot uint32) *Row {
	row := t.rows[slot]
	if row == nil {
		row = &Row{Table: t, slot: slot}
		t.rows[slot] = row
	}
	return row
}
