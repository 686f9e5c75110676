package replay

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/cause"
	"github.com/tandem-platform/tandem/runtime/internal/op"
	"github.com/tandem-platform/tandem/runtime/internal/store"
	"github.com/tandem-platform/tandem/transport"
)

// Transaction is all that one handler did, or that the runtime did between two.
// It is valid only during the visit that receives it.
type Transaction struct {
	Position journal.Position // of its record
	Index    int              // among the record's transactions
	Time     time.Time
	Cause    *cause.Cause // nil for the runtime's own
	Changes  []Change
	Sends    []Send
}

// Change is what a transaction did to one row. Deleting an entity deletes each
// row that it held. A row that only moves to make room in a list is updated.
type Change struct {
	Kind     op.Code // Insert, Update or Delete
	Row      *Row
	Old, New Fields // whole; an insert has no Old, and a delete no New
}

// Send is a message that a transaction put in an outbox.
type Send struct {
	Channel uint32 // zero for the dead letters
	transport.Message
}

func (s *State) applyToRow(code op.Code, in *wire.Reader) {
	id, slot := in.Int(64), uint32(in.Uint(32))
	table := s.tables[id]
	if table == nil {
		in.Fail(fmt.Errorf("the model has no entity or collection with id %d", id))
		return
	}
	change := Change{Kind: code, Row: table.rows[slot]}
	var problem string
	switch exists := change.Row != nil && change.Row.live; {
	case code == op.Insert && exists:
		problem = "is inserted twice"
	case code == op.Insert:
		change.Row = table.reserve(slot)
		problem = s.insert(change.Row, in)
		change.New = change.Row.Fields
	case !exists:
		problem = "does not exist"
	case code == op.Update:
		change.Old = change.Row.Fields
		s.update(change.Row, readFields(in))
		change.New = change.Row.Fields
	case change.Row.In == nil || !s.loaded:
		problem = "cannot be deleted"
	default:
		change.Old = change.Row.Fields
		s.delete(change.Row)
	}
	if problem != "" {
		in.Fail(fmt.Errorf("%s in slot %d %s", table.Name, slot, problem))
	} else if s.loaded {
		s.transaction.Changes = append(s.transaction.Changes, change)
	}
}

func (s *State) insert(row *Row, in *wire.Reader) (problem string) {
	owners := s.tables[in.Int(64)]
	fieldID, ownerSlot := uint16(in.Uint(16)), uint32(in.Uint(32))
	key, fields := in.Value(), readFields(in)
	if owners == nil || owners.Field(fieldID) == nil || s.Held(owners, owners.Field(fieldID)) != row.Table {
		return "is in a collection that the model does not have"
	}
	owner := owners.reserve(ownerSlot)
	if s.loaded && !owner.live {
		return "belongs to an entity that does not exist"
	}
	s.serial++
	c := owner.Collection(fieldID)
	row.In, row.Fields = c, slices.Clone(fields)
	row.Serial, row.live = s.serial, true
	if row.Table.Key == nil {
		s.unsettle(c)
		c.added = append(c.added, row)
		return ""
	}
	row.Key = string(key)
	if c.byKey[row.Key] != nil {
		return "has the key of another"
	} else if c.byKey == nil {
		c.byKey = map[string]*Row{}
	}
	c.byKey[row.Key] = row
	return ""
}

func (s *State) update(row *Row, changes Fields) {
	s.scratch = row.Fields.appendMerged(s.scratch[:0], changes)
	row.Fields = bytes.Clone(s.scratch)
	if row.In != nil && row.Key == "" && changes.find(store.PositionField) != nil {
		s.unsettle(row.In)
		row.In.moved = true
	}
}

func (s *State) delete(row *Row) {
	delete(row.Table.rows, row.slot)
	row.live = false
	if row.Key == "" {
		s.unsettle(row.In)
		row.In.removed = append(row.In.removed, row)
	} else {
		delete(row.In.byKey, row.Key)
	}
}

func (s *State) unsettle(c *Collection) {
	if !c.unsettled {
		c.unsettled, s.unsettled = true, append(s.unsettled, c)
	}
}

func checkOrphans(changes []Change) error {
	for _, c := range changes {
		if c.Kind == op.Delete && slices.ContainsFunc(c.Row.owned, func(held *Collection) bool { return held.Len() > 0 }) {
			return fmt.Errorf("%s in slot %d is deleted, but not all that it holds", c.Row.Table.Name, c.Row.slot)
		}
	}
	return nil
}
