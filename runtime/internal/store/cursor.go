package store

// Scan visits the collection's rows among the table's next limit slots, and
// returns the slot to go on from, or 0 after the last. A row keeps its slot for
// life and on every node, which is what makes a slot a cursor.
func (h Handle[K, V]) Scan(from uint64, limit int, visit func(K, V)) (next uint64) {
	h.check()
	rows := h.view.rows
	for next, limit = from, max(limit, 1); next < rows.slots(); next++ {
		limit--
		if limit < 0 {
			return next
		} else if slot := uint32(next); rows.holds(h.holder.owner, slot) {
			visit(rows.key(slot), h.view.value(slot))
		}
	}
	return 0
}

func (c *collection[K, F]) slots() uint64 { return uint64(len(c.table.rows.pages)) * pageRows }

func (c *collection[K, F]) holds(owner, slot uint32) bool {
	r := c.table.rows.find(slot)
	return r != nil && r.live && r.owner == owner && r.collection == c.number
}
