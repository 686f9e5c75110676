package store

import (
	"slices"

	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/op"
)

// apply never looks at a row's owner, so a snapshot may give rows in any order.
func (t *Table[K, F]) apply(code op.Code, in *wire.Reader) {
	slot := uint32(in.Uint(32))
	r := t.rows.find(slot)
	switch {
	case in.Err() != nil:
	case slot >= MaxEntities, t.entity.Root && code != op.Update:
		in.Fail(t.errorAt(slot, "cannot exist"))
	case code == op.Insert && r != nil:
		in.Fail(t.errorAt(slot, "is inserted twice"))
	case code == op.Insert:
		t.applyInsert(slot, in)
	case r == nil:
		in.Fail(t.errorAt(slot, "does not exist"))
	case code == op.Update:
		t.applyUpdate(r, slot, in)
	default:
		if t.store.isScanning() {
			t.capture(r, slot, &r.fields)
		}
		t.hide(r, slot)
		t.derive(r, slot, true)
		t.free(r, slot)
	}
}

func (t *Table[K, F]) applyUpdate(r *row[K, F], slot uint32, in *wire.Reader) {
	if t.store.isScanning() {
		t.capture(r, slot, &r.fields)
	}
	if t.carried != nil {
		t.carried.absorb(slot, *in)
	}
	t.entity.ReadChanges(in, &r.fields)
	if t.fieldOrders {
		t.reorder(r, slot)
	}
	if len(t.hooks) > 0 && in.Err() == nil {
		t.derive(r, slot, false)
	}
}

// readHolder reads where an insert puts its row: the number of its collection, or -1 if there is none such, and its owner.
func (t *Table[K, F]) readHolder(in *wire.Reader) (number int, owner uint32) {
	ownerID := in.Int(64)
	fieldID := uint16(in.Uint(16))
	number = slices.IndexFunc(t.collections, func(c *collection[K, F]) bool { return c.ownerID == ownerID && c.fieldID == fieldID })
	return number, uint32(in.Uint(32))
}

func (t *Table[K, F]) applyInsert(slot uint32, in *wire.Reader) {
	number, owner := t.readHolder(in)
	if number < 0 || owner >= MaxEntities {
		in.Fail(t.errorAt(slot, "is in a collection that the model does not have"))
		return
	}
	r := t.rows.claim(slot)
	r.owner, r.collection = owner, uint16(number)
	t.readKey(in, &r.key)
	if t.carried != nil {
		t.carried.absorb(slot, *in)
	}
	t.entity.ReadChanges(in, &r.fields)
	if t.migrator != nil && in.Err() == nil {
		t.migrator.admit(r, in)
	}
	hash := t.hashOf(r)
	if t.keyed() && t.lookUp(hash, r.collection, owner, &r.key) != 0 {
		in.At("").Fail(t.errorAt(slot, "has the key of another"))
	}
	if in.Err() == nil {
		t.enter(r, slot, hash)
		t.derive(r, slot, false)
	}
}
