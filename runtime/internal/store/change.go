package store

import (
	"fmt"
	"slices"

	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/op"
)

const (
	// An entity must fit in a snapshot's chunk. Its whole size is checked after
	// each large change; the limit on fields bounds what small ones can add.
	maxEntityBytes   = 16 << 20
	largeChangeBytes = 16 << 10

	// MaxAppendedBytes is the limit on a field that is appended to, since no small change is checked.
	MaxAppendedBytes = largeChangeBytes

	keptUndoEntries = 1024
)

func (t *Table[K, F]) touch(r *row[K, F], slot uint32, inserted bool) {
	r.touched = true
	t.store.changes = append(t.store.changes, change{t, len(t.undo)})
	t.undo = slices.Grow(t.undo, 1)[:len(t.undo)+1] // append would copy the fields twice
	u := &t.undo[len(t.undo)-1]
	u.slot = slot
	u.inserted = inserted
	u.row = r
	u.was = r.fields
}

func (t *Table[K, F]) insert(r *row[K, F], slot uint32) {
	t.enter(r, slot, t.hashOf(r))
	t.touch(r, slot, true)
}

// orphans is a collection whose owner has been deleted.
type orphans struct {
	field *ownedField
	owner uint32
}

// deleteSlot leaves the row's collections for deleteOrphans.
func (t *Table[K, F]) deleteSlot(slot uint32) {
	r := t.rows.at(slot)
	if !r.touched {
		t.touch(r, slot, false)
	}
	t.hide(r, slot)
	for i := range t.owned {
		t.store.orphans = append(t.store.orphans, orphans{&t.owned[i], slot})
	}
}

// deleteOrphans loops instead of recursing, because entities nest to any depth.
func (s *Store) deleteOrphans() {
	for len(s.orphans) > 0 {
		last := s.orphans[len(s.orphans)-1]
		s.orphans = s.orphans[:len(s.orphans)-1]
		last.field.rows.deleteAll(last.owner)
	}
}

func (t *Table[K, F]) beginOp(b []byte, code op.Code, slot uint32) []byte {
	b = op.Begin(b, code)
	if id := t.entity.ID; id >= 0 {
		b = wire.AppendUint(b, uint64(id)) // which, unlike AppendInt, is inlined
	} else {
		b = wire.AppendInt(b, id)
	}
	return wire.AppendUint(b, uint64(slot))
}

// appendKey appends a row's key, or nil if the table has no keys.
func (t *Table[K, F]) appendKey(b []byte, key *K) []byte {
	if !t.keyed() {
		return wire.AppendNil(b)
	}
	return t.entity.Key.Append(b, key)
}

// readKey is the reverse of appendKey.
func (t *Table[K, F]) readKey(in *wire.Reader, key *K) {
	if t.keyed() {
		t.entity.Key.Read(in, key)
	} else {
		in.Skip()
	}
}

// appendWhole appends the operation that makes a row from nothing.
func (t *Table[K, F]) appendWhole(b []byte, r *row[K, F], slot uint32, fields *F) []byte {
	return t.entity.AppendChanges(t.appendPlace(b, r, slot), &t.zero, fields)
}

// appendPlace appends all of that operation but the fields.
func (t *Table[K, F]) appendPlace(b []byte, r *row[K, F], slot uint32) []byte {
	if t.entity.Root {
		return t.beginOp(b, op.Update, slot)
	}
	c := t.collections[r.collection]
	b = t.beginOp(b, op.Insert, slot)
	b = wire.AppendUint(wire.AppendUint(wire.AppendInt(b, c.ownerID), uint64(c.fieldID)), uint64(r.owner))
	return t.appendKey(b, &r.key)
}

func (t *Table[K, F]) appendChange(b []byte, undo int) ([]byte, error) {
	u := &t.undo[undo]
	r, start := u.row, len(b)
	if t.hasOrders && r.live {
		if err := t.checkUnique(r, u); err != nil {
			return b, err
		}
	}
	switch {
	case !r.live && u.inserted:
	case !r.live:
		b = t.beginOp(b, op.Delete, u.slot)
	case u.inserted:
		b = t.appendWhole(b, r, u.slot, &r.fields)
	default:
		b = t.beginOp(b, op.Update, u.slot)
		noFields := len(b) + 1
		b = t.entity.AppendChanges(b, &u.was, &r.fields)
		if len(b) == noFields {
			return b[:start], nil // it was set to what it was
		}
	}
	if len(b)-start > largeChangeBytes {
		if size := len(t.appendWhole(b, r, u.slot, &r.fields)) - len(b); size > maxEntityBytes {
			return b, fmt.Errorf("a %s of %d bytes is over the limit of %d MiB", t.entity.Name, size, maxEntityBytes>>20)
		}
	}
	return b, nil
}

func (t *Table[K, F]) commit(undo int) {
	u := &t.undo[undo]
	r := u.row
	r.touched = false
	if t.store.isScanning() {
		t.capture(r, u.slot, &u.was)
	}
	if t.carried != nil && r.live {
		t.carried.scratch = t.appendDelta(t.carried.scratch[:0], undo)
		t.carried.absorb(u.slot, *wire.NewReader(t.carried.scratch))
	}
	if len(t.hooks) > 0 && (r.live || !u.inserted) {
		t.derive(r, u.slot, !r.live)
	}
	if !r.live {
		t.free(r, u.slot)
	}
}

func (t *Table[K, F]) rollBack(undo int) {
	u := &t.undo[undo]
	r := u.row
	r.touched, r.fields = false, u.was
	switch {
	case u.inserted && r.live:
		t.hide(r, u.slot)
		t.free(r, u.slot)
	case u.inserted:
		t.free(r, u.slot)
	case !r.live:
		t.revive(r, u.slot, t.hashOf(r))
	default:
		t.reorder(r, u.slot)
	}
}

func (t *Table[K, F]) forgetUndo() {
	if t.hasPointers || len(t.undo) > 1 {
		clear(t.undo) // lets go of replaced strings and lists, and of pages
	}
	t.undo = t.undo[:0]
	if cap(t.undo) > keptUndoEntries {
		t.undo = nil
	}
}
