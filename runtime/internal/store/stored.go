package store

import "github.com/tandem-platform/tandem/model/wire"

// Stored is a row as a snapshot has it, for a reader that knows the model and has no generated code.
// Key and Fields are valid until the next row of the table is asked for.
type Stored struct {
	OwnerID int64 // the table of the entity that holds it; these three are zero for a root
	Owner   uint32
	FieldID uint16

	Key    []byte // MessagePack, which is nil if it has none
	Fields []byte // a map of those that are not zero
}

// Slots returns a number that is above every slot that a table has in use.
func (s *Store) Slots(tableID int64) uint64 { return s.byID[tableID].slots() }

// StoredAt returns the row in a slot of a table, if there is one.
func (s *Store) StoredAt(tableID int64, slot uint32) (Stored, bool) {
	return s.byID[tableID].stored(slot)
}

// Count returns how many rows one of an entity's collections has.
func (s *Store) Count(ownerID int64, owner uint32, fieldID uint16) int {
	return fieldOf(s.byID[ownerID], fieldID).rows.count(owner)
}

// FindEncoded returns the slot of the row that has an encoded key, in one of an entity's collections.
func (s *Store) FindEncoded(ownerID int64, owner uint32, fieldID uint16, key []byte) (slot uint32, found bool) {
	at := fieldOf(s.byID[ownerID], fieldID).rows.findEncoded(owner, key)
	return at.slot(), at != 0
}

func (c *collection[K, F]) findEncoded(owner uint32, encoded []byte) link {
	var key K
	in := wire.NewReader(encoded)
	c.table.readKey(in, &key)
	if c.table.keyed() && in.Err() != nil {
		return 0
	}
	return c.find(owner, &key)
}

func (t *Table[K, F]) stored(slot uint32) (s Stored, found bool) {
	r := t.rows.find(slot)
	if r == nil {
		return s, false
	}
	b := t.appendKey(t.shown[:0], &r.key)
	keyBytes := len(b)
	b = t.entity.AppendChanges(b, &t.zero, &r.fields)
	if t.carried != nil {
		b = t.carried.complete(b, keyBytes, slot, t.carried.layout)
	}
	t.shown = b
	at := t.holdingOf(slot)
	return Stored{at.ownerID, at.owner, at.fieldID, b[:keyBytes], b[keyBytes:]}, true
}
