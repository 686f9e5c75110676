package store

import (
	"bytes"

	"github.com/tandem-platform/tandem/model/wire"
)

// An earlier program carries what a later model has added: tables and collections that only operations
// reach, and fields that it keeps encoded, beside the rows. Its snapshots are then the later program's, byte for byte.

// Carried is one field of a table's rows, as the later model has it.
type Carried struct {
	ID uint16
	// Zero is nil if this program holds all of the field. Otherwise it is the encoding that a snapshot leaves out.
	Zero []byte
}

// carried holds the fields of a table's rows that its own type cannot.
type carried struct {
	layout     []Carried    // every field, in the order of encoding
	scanLayout []Carried    // as it was when the scan began; nil if there was none
	rows       slab[[]byte] // by slot: a map of those that are not zero
	scratch    []byte
}

// CarryTable adds a table of which this program knows nothing, unless the store has it.
func (s *Store) CarryTable(id int64, name string, isRoot, hasKeys bool) {
	if s.byID[id] != nil {
		return
	}
	entity := Entity[string, struct{}]{
		ID: id, Name: name, Root: isRoot,
		AppendChanges: func(b []byte, _, _ *struct{}) []byte {
			b, _ = wire.BeginFields(b)
			return b
		},
		ReadChanges: func(r *wire.Reader, _ *struct{}) { r.Skip() },
	}
	if hasKeys {
		entity.Key.Append = func(b []byte, key *string) []byte { return append(b, *key...) }
		entity.Key.Read = func(r *wire.Reader, key *string) { *key = string(r.Value()) }
	}
	NewTable(s, entity)
}

// CarryCollection declares that a field holds rows of a table, unless that is known. Deleting the owner deletes them.
func (s *Store) CarryCollection(ownerID int64, fieldID uint16, heldID int64) {
	if owner := s.byID[ownerID]; fieldOf(owner, fieldID) == nil {
		owner.own(s.byID[heldID].holdFor(ownerID, fieldID))
	}
}

// CarryFields gives a table the fields that the later model has for it.
func (s *Store) CarryFields(id int64, layout []Carried) { s.byID[id].carry(layout) }

func (t *Table[K, F]) holdFor(ownerID int64, fieldID uint16) ownedField {
	return ownedField{id: fieldID, rows: t.addCollection(ownerID, fieldID)}
}

func (t *Table[K, F]) carry(layout []Carried) {
	if t.carried == nil {
		t.carried = new(carried)
	}
	t.carried.layout = layout
}

func (t *Table[K, F]) beginScan() {
	if t.carried != nil {
		t.carried.scanLayout = t.carried.layout
	}
}

// absorb takes its fields from a map of a row's changes.
func (c *carried) absorb(slot uint32, in wire.Reader) {
	changes := in.Value()
	old := c.of(slot)
	var b []byte
	var fields wire.Fields
	for _, f := range c.layout {
		if f.Zero == nil {
			continue
		}
		value := fieldIn(changes, f.ID)
		switch {
		case value == nil:
			value = fieldIn(old, f.ID)
		case wire.IsSuffix(value):
			value = wire.WithSuffix(fieldIn(old, f.ID), value)
		}
		if value == nil || bytes.Equal(value, f.Zero) {
			continue
		}
		if b == nil {
			b, fields = wire.BeginFields(nil)
		}
		b = append(fields.Add(b, f.ID), value...)
	}
	c.forget(slot)
	if b != nil {
		*c.rows.claim(slot) = b
	}
}

func (c *carried) of(slot uint32) []byte {
	if held := c.rows.find(slot); held != nil {
		return *held
	}
	return nil
}

func (c *carried) forget(slot uint32) {
	if c.rows.find(slot) != nil {
		c.rows.release(slot)
	}
}

// complete replaces the map of a row's own fields, which is b from start on, with that of all its fields.
func (c *carried) complete(b []byte, start int, slot uint32, layout []Carried) []byte {
	if layout == nil {
		return b
	}
	c.scratch = append(c.scratch[:0], b[start:]...)
	held := c.of(slot)
	b, fields := wire.BeginFields(b[:start])
	for _, f := range layout {
		value := fieldIn(held, f.ID)
		if value == nil {
			value = fieldIn(c.scratch, f.ID)
		}
		if value != nil {
			b = append(fields.Add(b, f.ID), value...)
		}
	}
	return b
}

// fieldIn returns the value that has an id in a map of fields, or nil.
func fieldIn(fields []byte, id uint16) []byte {
	var in wire.Reader
	in.Reset(fields)
	if len(fields) == 0 || !in.SeekField(id) {
		return nil
	}
	return in.Value()
}
