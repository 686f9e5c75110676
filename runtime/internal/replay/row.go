package replay

import (
	"cmp"
	"slices"
)

// Row is an entity, or one item of a collection. Once deleted it is never used
// again, and still knows where it was.
type Row struct {
	Table  *Table
	In     *Collection // nil for a root
	Key    string      // MessagePack; empty if its table has none
	Fields Fields
	// Serial tells apart all the rows that a State has had. It is the same
	// whenever the same records are read from the same snapshot.
	Serial uint64
	// Tag is for the reader's own use. It spares a map by row.
	Tag int32

	slot      uint32
	live      bool
	position  int64 // by which In.ordered has it
	lastIndex int   // once it is deleted
	owned     []*Collection
}

// Collection is the rows that one field of one entity holds.
type Collection struct {
	Owner   *Row
	FieldID uint16

	byKey   map[string]*Row
	ordered []*Row // those with no key, as of the last transaction's end

	// What the transaction under way has done to ordered.
	added, removed []*Row
	moved          bool
	unsettled      bool
}

// Collection returns what a field holds. It is empty, not nil, if that is nothing.
func (r *Row) Collection(fieldID uint16) *Collection {
	for _, c := range r.owned {
		if c.FieldID == fieldID {
			return c
		}
	}
	c := &Collection{Owner: r, FieldID: fieldID}
	r.owned = append(r.owned, c)
	return c
}

// Slot returns the number that the row has in its table, on every node. Once it
// is deleted, another row may have that.
func (r *Row) Slot() uint32 { return r.slot }

// Index returns the place of a row that has no key: as it is after the last
// transaction, or was before the one that deleted it.
func (r *Row) Index() int {
	if !r.live {
		return r.lastIndex
	}
	return r.In.search(r.position)
}

// Len returns how many rows there are.
func (c *Collection) Len() int { return len(c.byKey) + len(c.ordered) }

func (c *Collection) search(position int64) int {
	i, _ := slices.BinarySearchFunc(c.ordered, position, func(r *Row, position int64) int { return cmp.Compare(r.position, position) })
	return i
}

// settle brings ordered up to date. That waits for the end of a transaction,
// because positions may be out of order in the middle of one.
func (c *Collection) settle() {
	const few = 16
	for _, row := range c.removed {
		row.lastIndex = c.search(row.position)
	}
	if c.moved || len(c.added)+len(c.removed) > few {
		c.rebuild()
	} else {
		c.patch()
	}
	c.added, c.removed = nil, nil
	c.moved, c.unsettled = false, false
}

func (c *Collection) rebuild() {
	c.ordered = slices.DeleteFunc(append(c.ordered, c.added...), func(r *Row) bool { return !r.live })
	for _, row := range c.ordered {
		row.position = row.Fields.Position()
	}
	slices.SortFunc(c.ordered, func(a, b *Row) int { return cmp.Compare(a.position, b.position) })
}

func (c *Collection) patch() {
	for _, row := range c.removed {
		from := c.search(row.position)
		switch i := from + slices.Index(c.ordered[from:], row); {
		case i < from: // it was added in this transaction too
		case i == 0:
			c.ordered[0], c.ordered = nil, c.ordered[1:]
		default:
			c.ordered = slices.Delete(c.ordered, i, i+1)
		}
	}
	for _, row := range c.added {
		row.position = row.Fields.Position()
		if row.live {
			c.ordered = slices.Insert(c.ordered, c.search(row.position), row)
		}
	}
}
