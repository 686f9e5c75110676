package store

import "github.com/tandem-platform/tandem/model/wire"

// ChangedField returns the id of a wanted field of the root under which the transaction has written anything, if there is one.
func (r Root) ChangedField(wanted func(id uint16) bool) (id uint16, found bool) {
	for _, c := range r.store.changes {
		if c.table == r.table {
			id, found = r.changedPlainField(c.undo, wanted)
		} else {
			id, found = r.fieldAbove(c)
			found = found && wanted(id)
		}
		if found {
			return id, true
		}
	}
	return 0, false
}

func (r Root) changedPlainField(undo int, wanted func(id uint16) bool) (id uint16, found bool) {
	scratch := &r.store.confinement.key
	*scratch = r.table.appendDelta((*scratch)[:0], undo)
	var delta wire.Reader
	delta.Reset(*scratch)
	for range delta.Map() {
		id := uint16(delta.Uint(16))
		if wanted(id) {
			return id, true
		}
		delta.Skip()
	}
	return 0, false
}

// fieldAbove returns the root's field under which a changed row lies. It reports false for a row of
// the runtime's own tables, and for one that has a changed row above it, which is looked at in its own turn.
func (r Root) fieldAbove(c change) (id uint16, found bool) {
	at := c.table.holdingOf(c.table.undoSlot(c.undo))
	for !at.isRoot && at.ownerID != r.table.id() {
		at = r.store.byID[at.ownerID].holdingOf(at.owner)
		if at.touched {
			return 0, false
		}
	}
	return at.fieldID, !at.isRoot
}

// holding says which field of which entity holds a row.
type holding struct {
	ownerID         int64
	owner           uint32
	fieldID         uint16
	isRoot, touched bool
}

func (t *Table[K, F]) holdingOf(slot uint32) holding {
	if t.entity.Root {
		return holding{isRoot: true}
	}
	r := t.rows.at(slot)
	c := t.collections[r.collection]
	return holding{ownerID: c.ownerID, owner: r.owner, fieldID: c.fieldID, touched: r.touched}
}

func (t *Table[K, F]) undoSlot(undo int) uint32 { return t.undo[undo].slot }

func (t *Table[K, F]) appendDelta(b []byte, undo int) []byte {
	u := &t.undo[undo]
	return t.entity.AppendChanges(b, &u.was, &u.row.fields)
}
