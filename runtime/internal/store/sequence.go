package store

import "fmt"

// A row in a list or a queue has a position, which only orders it. So adding
// or removing one changes no other, except when two neighbours have no room
// left between them.
const maxPosition = 1 << 61

func (h Handle[K, V]) placeAt(i int) place[int64] {
	if n := h.Len(); i < 0 || i >= n {
		panic(fmt.Errorf("index %d is out of range in a list of %d", i, n))
	}
	p, _ := h.view.byPosition.placeOf(h.view.byPosition.forest.at(h.holder.owner, i))
	return p
}

// At returns what has i rows before it.
func (h Handle[K, V]) At(i int) V { return h.view.value(h.placeAt(i).link.slot()) }

// SetAt replaces a value.
func (h Handle[K, V]) SetAt(i int, v V) { h.view.put(h.placeAt(i).link.slot(), v) }

// DeleteAt deletes a row, and all that it holds.
func (h Handle[K, V]) DeleteAt(i int) { h.view.rows.delete(h.placeAt(i).link.slot()) }

// InsertAt adds a value with i before it.
func (h Handle[K, V]) InsertAt(i int, v V) { h.view.put(h.addAt(i), v) }

// AddAt adds an entity with i before it.
func (h Handle[K, V]) AddAt(i int) V { return h.view.value(h.addAt(i)) }

// InOrder returns the rows of a list or a queue, by position.
func (h Handle[K, V]) InOrder(visit func(V) bool) {
	h.check()
	byPosition, owner := h.view.byPosition, h.holder.owner
	for p, found := byPosition.end(owner, false); found && visit(h.view.value(p.link.slot())); {
		p, found = byPosition.beyond(owner, p, false)
	}
}

func (h Handle[K, V]) addAt(i int) (slot uint32) {
	position := h.positionFor(i)
	if position < -maxPosition || position > maxPosition {
		h.renumber(0, h.Len()-1, 0, h.view.step)
		position = 0
		if h.Len() > 0 {
			position = h.positionFor(i)
		}
	}
	return h.view.rows.addAt(h.holder.owner, position)
}

func (h Handle[K, V]) positionFor(i int) int64 {
	switch n := h.Len(); {
	case i == 0 && n == 0: // a loop may be at a row that it has just deleted, and must meet this one
		return h.view.rows.newestPosition(h.holder.owner) + h.view.step
	case i == 0:
		return h.placeAt(0).value - h.view.step
	case i == n:
		return h.placeAt(n-1).value + h.view.step
	}
	if h.placeAt(i).value-h.placeAt(i-1).value < 2 {
		h.makeRoom(i)
	}
	return (h.placeAt(i-1).value + h.placeAt(i).value) / 2
}

// makeRoom spreads out the fewest neighbours that it can. Asking a wider run
// for wider gaps keeps the average cost logarithmic, wherever inserts fall
// (Dietz and Sleator's order maintenance).
func (h Handle[K, V]) makeRoom(i int) {
	last, step := h.Len()-1, h.view.step
	for reach := 2; ; reach *= 2 {
		low, high := max(i-reach, 0), min(i-1+reach, last)
		from, to := h.placeAt(low).value, h.placeAt(high).value
		gaps := int64(high - low)
		switch {
		case high == last:
			h.renumber(low, high, from, step)
		case low == 0:
			h.renumber(low, high, to-gaps*step, step)
		case (to-from)/gaps >= gaps:
			h.renumber(low, high, from, (to-from)/gaps)
		default:
			continue
		}
		return
	}
}

func (h Handle[K, V]) renumber(low, high int, from, gap int64) {
	slots := make([]uint32, high-low+1)
	for i := range slots {
		slots[i] = h.placeAt(low + i).link.slot()
	}
	for i, slot := range slots {
		h.view.rows.move(slot, from+int64(i)*gap)
	}
}
