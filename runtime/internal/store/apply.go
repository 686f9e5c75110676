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
		t.capture(r, slot, &r.fields)
		t.applyUpdate(r, slot, in)
	default:
		t.capture(r, slot, &r.fields)
		t.hide(r, slot)
		t.derive(r, slot, true)
		t.free(r, slot)
	}
}

func (t *Table[K, F]) applyUpdate(r *row[K, F], slot uint32, in *wire.Reader) {
	t.entity.ReadChanges(in, &r.fields)
	if t.fieldOrders {
		t.reorder(r, slot)
	}
	if len(t.hooks) > 0 && in.Err() == nil {
		t.derive(r, slot, false)
	}
}

func (t *Table[K, F]) applyInsert(slot uint32, in *wire.Reader) {
	ownerID, fieldID := in.Int(64), uint16(in.Uint(16))
	owner := uint32(in.Uint(32))
	number := slices.IndexFunc(t.collections, func(c *collection[K, F]) bool { return c.ownerID == ownerID && c.fieldID == fieldID })
	if number < 0 || owner >= MaxEntities {
		in.Fail(t.errorAt(slot, "is in a collection that the model does not have"))
		return
	}
	r := t.rows.claim(slot)
	r.owner, r.collection = owner, uint16(number)
	t.readKey(in, &r.key)
	if t.keyed() && t.collections[number].find(owner, &r.key) != 0 {
		in.Fail(t.errorAt(slot, "has the key of another"))
	}
	t.entity.ReadChanges(in, &r.fields)
	if in.Err() == nil {
		t.enter(r, slot)
		t.derive(r, slot, false)
	}
}
