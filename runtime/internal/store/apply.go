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
	case slot >= MaxEntities, t.isRoot() && code != op.Update:
		in.Fail(t.errorAt(slot, "cannot exist"))
	case code == op.Insert && r != nil:
		in.Fail(t.errorAt(slot, "is inserted twice"))
	case code == op.Insert:
		t.applyInsert(slot, in)
	case r == nil:
		in.Fail(t.errorAt(slot, "does not exist"))
	case code == op.Update:
		t.capture(r, slot, &r.fields)
		if t.entity.ReadChanges(in, &r.fields); len(t.hooks) > 0 && in.Err() == nil {
			t.derive(r, slot, false)
		}
	default:
		t.capture(r, slot, &r.fields)
		t.hide(r, slot)
		t.derive(r, slot, true)
		t.free(r, slot)
	}
}

func (t *Table[K, F]) applyInsert(slot uint32, in *wire.Reader) {
	ownerID, fieldID, owner := uint16(in.Uint(16)), uint16(in.Uint(16)), uint32(in.Uint(32))
	number := slices.IndexFunc(t.collections, func(c *Collection[K, F]) bool { return c.ownerID == ownerID && c.fieldID == fieldID })
	if number < 0 || owner >= MaxEntities {
		in.Fail(t.errorAt(slot, "is in a map that the model does not have"))
		return
	}
	r := t.rows.claim(slot)
	r.owner, r.collection = owner, uint16(number)
	t.entity.ReadKey(in, &r.key)
	t.entity.ReadChanges(in, &r.fields)
	hash := t.hashOf(r)
	if t.lookUp(hash, r.collection, owner, r.key) != 0 {
		in.Fail(t.errorAt(slot, "has the key of another"))
	}
	if in.Err() == nil {
		t.enter(r, slot, hash)
		t.derive(r, slot, false)
	}
}
