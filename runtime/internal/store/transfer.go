package store

import (
	"errors"
	"iter"
	"slices"

	"github.com/tandem-platform/tandem/model/wire"
)

// Rows pass between stores without their slots, each straight after its owner
// or a sibling's descendants, as: depth, the owner's field, key, {field: value}.

// portable is a collection whose rows can be moved, whatever their type.
type portable interface {
	slotted
	held() table
	appendKey(b []byte, slot uint32) []byte
	replace(owner uint32, r *wire.Reader) (slot uint32)
	findEncoded(owner uint32, key []byte) link
}

var errMisplaced = errors.New("a row has no place in this model")

// Root is the root entity of a store.
type Root struct {
	store *Store
	table table
}

// RootOf returns the root whose entity has an id.
func (s *Store) RootOf(id int64) Root { return Root{s, s.byID[id]} }

func fieldOf(t table, id uint16) *ownedField {
	owned := t.ownedFields()
	if i := slices.IndexFunc(owned, func(f ownedField) bool { return f.id == id }); i >= 0 {
		return &owned[i]
	}
	return nil
}

// Export visits the rows of a collection whose encoded keys are wanted, and all
// that they hold. It visits nil for each that is not. The collection must not change meanwhile.
func (r Root) Export(fieldID uint16, wanted func(key []byte) bool) iter.Seq[[]byte] {
	type walk struct {
		field *ownedField
		owner uint32
		at    link
		depth int
	}
	return func(yield func([]byte) bool) {
		var b []byte
		// Entities nest to any depth, so this keeps a stack of its own.
		for stack := []walk{{field: fieldOf(r.table, fieldID)}}; len(stack) > 0; {
			w := &stack[len(stack)-1]
			w.at = w.field.rows.next(w.owner, w.at)
			if w.at == 0 {
				stack = stack[:len(stack)-1]
				continue
			}
			rows, depth := w.field.rows, w.depth
			slot := w.at.slot()
			b = wire.AppendUint(wire.AppendUint(b[:0], uint64(depth)), uint64(w.field.id))
			keyAt, row := len(b), []byte(nil)
			b = rows.appendKey(b, slot)
			if depth > 0 || wanted(b[keyAt:]) {
				b = rows.held().appendFields(b, slot)
				row = b
				for owned, i := rows.held().ownedFields(), 0; i < len(owned); i++ {
					stack = append(stack, walk{field: &owned[i], owner: slot, depth: depth + 1})
				}
			}
			if !yield(row) {
				return
			}
		}
	}
}

// Delete deletes the rows of a collection whose encoded keys are wanted. It deletes what a row holds before the
// row itself, and calls next after each row, which may commit. So no entry is too large for a transaction.
// It stops if next reports false, and returns whether it has finished.
func (r Root) Delete(fieldID uint16, wanted func(key []byte) bool, next func() bool) bool {
	type walk struct {
		rows    portable
		owner   uint32
		at      link
		emptied bool // the row holds nothing now
	}
	begin := func(f *ownedField, owner uint32) walk {
		return walk{rows: f.rows, owner: owner, at: f.rows.next(owner, 0)}
	}
	var key []byte
	for stack := []walk{begin(fieldOf(r.table, fieldID), 0)}; len(stack) > 0; {
		w := &stack[len(stack)-1]
		if w.at == 0 {
			stack = stack[:len(stack)-1]
			continue
		}
		slot := w.at.slot()
		if len(stack) == 1 && !w.emptied {
			key = w.rows.appendKey(key[:0], slot)
		}
		if !w.emptied && (len(stack) > 1 || wanted(key)) {
			w.emptied = true
			owned := w.rows.held().ownedFields()
			for i := range owned {
				stack = append(stack, begin(&owned[i], slot))
			}
			continue
		}
		w.at = w.rows.next(w.owner, w.at)
		if w.emptied {
			w.emptied = false
			w.rows.delete(slot)
		}
		if !next() {
			return false
		}
	}
	return true
}

// Clear empties a collection, if the root has it.
func (r Root) Clear(fieldID uint16) {
	if f := fieldOf(r.table, fieldID); f != nil {
		f.rows.deleteAll(0)
		r.store.deleteOrphans()
	}
}

// AppendFields appends a map of the root's wanted fields, other than its collections.
func (r Root) AppendFields(b []byte, wanted func(id uint16) bool) []byte {
	in := wire.NewReader(r.table.appendFields(nil, 0))
	b, fields := wire.BeginFields(b)
	for range in.Map() {
		id, value := uint16(in.Uint(16)), in.Value()
		if wanted(id) {
			b = append(fields.Add(b, id), value...)
		}
	}
	return b
}

// SetFields sets those in a map, and zeroes the others.
func (r Root) SetFields(in *wire.Reader) { r.table.setFields(0, in) }

// Importer adds exported rows, over any number of transactions.
type Importer struct{ owners []importedRow }

type importedRow struct {
	table table
	slot  uint32
}

// Importer returns one for the root's collections.
func (r Root) Importer() *Importer { return &Importer{[]importedRow{{table: r.table}}} }

// Add adds a row, in place of any that has its key. If it fails in, the transaction must be undone.
func (i *Importer) Add(in *wire.Reader) {
	depth, fieldID := in.Uint(32), uint16(in.Uint(16))
	if depth >= uint64(len(i.owners)) {
		in.Fail(errMisplaced)
		return
	}
	owner := i.owners[depth]
	if f := fieldOf(owner.table, fieldID); f == nil {
		in.Fail(errMisplaced)
	} else {
		i.owners = append(i.owners[:depth+1], importedRow{f.rows.held(), f.rows.replace(owner.slot, in)})
	}
}

func (t *Table[K, F]) ownedFields() []ownedField { return t.owned }

func (t *Table[K, F]) appendFields(b []byte, slot uint32) []byte {
	return t.entity.AppendChanges(b, &t.zero, &t.rows.at(slot).fields)
}

func (t *Table[K, F]) setFields(slot uint32, in *wire.Reader) {
	fields := t.At(slot).Write()
	*fields = t.zero
	t.entity.ReadChanges(in, fields)
}

func (c *collection[K, F]) held() table { return c.table }

func (c *collection[K, F]) appendKey(b []byte, slot uint32) []byte {
	return c.table.appendKey(b, &c.table.rows.at(slot).key)
}

func (c *collection[K, F]) replace(owner uint32, in *wire.Reader) uint32 {
	var key K
	c.table.readKey(in, &key)
	if c.table.keyed() && c.find(owner, &key) != 0 {
		c.delete(c.find(owner, &key).slot())
	}
	r, slot := c.claim(owner)
	r.key = key
	if c.table.migrator != nil {
		*c.table.entity.VersionOf(&r.fields) = 0 // which an export leaves out
	}
	c.table.entity.ReadChanges(in, &r.fields)
	c.table.insert(r, slot)
	return slot
}
