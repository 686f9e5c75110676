package cdc

import (
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
)

// Table describes the rows of one type of entity, whichever collections hold them, or the items of one
// collection of values.
type Table struct {
	// Name, like a column's, is of a-z, 0-9 and _. It may be one of SQL's words.
	Name    string
	Columns []*Column // the first is _id

	layout  *layout
	number  int // among the layout's tables
	holders map[holder]string
}

// holder is a field that holds rows, by its entity's id and its own.
type holder struct {
	entity int64
	field  uint16
}

// Role says where a column's values come from.
type Role uint8

// The roles, in the order of a table's columns. The Owner, In and Key columns together are unique.
const (
	ID       Role = iota + 1 // _id
	Owner                    // _owner: the _id of the entity that holds the row, unless that is always the root
	In                       // _in: the table and field that hold it, if the model has more than one
	Position                 // _position: orders a list or a queue, with gaps
	Key                      // the key in a map or a set, or a part of that
	Field
)

// Column is a field, or a field of a value in a field.
type Column struct {
	Name string
	Role Role
	// Kind is a scalar, model.EnumKind, or model.ValueKind for whatever has only a JSON form.
	Kind model.Kind
	// MaxBytes is the limit on a string's length, or 0 for none.
	MaxBytes int

	layout *layout
	of     model.Type
	path   []*model.Field // from the row's fields, or from its key
}

// rank orders rows by table, and then as a database has them.
func (t *Table) rank(row *replay.Row) uint64 { return uint64(t.number)<<32 | uint64(row.Slot()) }

func (t *Table) appendValues(values []Value, row *replay.Row, fields replay.Fields) []Value {
	for _, column := range t.Columns {
		var packed []byte
		switch column.Role {
		case ID:
			packed = wire.AppendInt(nil, int64(row.Slot()))
		case Owner:
			packed = wire.AppendInt(nil, int64(row.In.Owner.Slot()))
		case In:
			packed = wire.AppendString(nil, t.holders[holder{row.In.Owner.Table.ID, row.In.FieldID}])
		case Position:
			if field := row.In.Owner.Table.Field(row.In.FieldID); field != nil && field.Type.Kind != model.EntityKind {
				packed = wire.AppendInt(nil, fields.Position())
			}
		case Key:
			packed = descend([]byte(row.Key), column.path)
		case Field:
			packed = descend(fields, column.path)
		}
		values = append(values, Value{column, packed})
	}
	return values
}

// descend returns nil if an optional on the way, or at its end, is absent.
func descend(packed []byte, path []*model.Field) []byte {
	for _, field := range path {
		packed = replay.Fields(packed).Get(field)
		if field.Type.Kind == model.OptionalKind && wire.NewReader(packed).Nil() {
			return nil
		}
	}
	return packed
}
