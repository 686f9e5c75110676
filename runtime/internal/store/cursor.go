package store

// Scan visits the collection's rows among the table's next limit slots, and
// returns the slot to go on from, or 0 after the last. A row keeps its slot for
// life and on every node, which is what makes a slot a cursor.
func (h Handle[K, V]) Scan(from uint64, limit int, visit func(K, V)) (next uint64) {
	h.check()
	rows := h.view.rows
	return scanSlots(rows, h.holder.owner, from, limit, func(slot uint32) { visit(rows.key(slot), h.view.value(slot)) })
}

// ScanKeys is Handle.Scan for the encoded keys of one of the root's collections.
func (r Root) ScanKeys(fieldID uint16, from uint64, limit int, visit func(key []byte)) (next uint64) {
	var key []byte
	rows := fieldOf(r.table, fieldID).rows
	return scanSlots(rows, 0, from, limit, func(slot uint32) {
		key = rows.appendKey(key[:0], slot)
		visit(key)
	})
}

func scanSlots(rows slotted, owner uint32, from uint64, limit int, visit func(slot uint32)) (next uint64) {
	for next = from; next < rows.slots(); next++ {
		if next-from == uint64(max(limit, 1)) {
			return next
		} else if rows.holds(owner, uint32(next)) {
			visit(uint32(next))
		}
	}
	return 0
}

func (c *collection[K, F]) slots() uint64 { return c.table.slots() }

func (t *Table[K, F]) slots() uint64 { return uint64(len(t.rows.pages)) * pageRows }

func (c *collection[K, F]) holds(owner, slot uint32) bool {
	r := c.table.rows.find(slot)
	return r != nil && r.live && r.owner == owner && r.collection == c.number
}
