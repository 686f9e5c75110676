package store

import (
	"unsafe"

	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/op"
)

// In a large state, a message's time goes mostly on waiting for memory: first
// for its key's index entry, and then for its row. A processor can wait for many
// at once, if nothing comes between the loads. So the rows that the next few
// messages or operations will want are read ahead, in tight loops.
const (
	// Lookahead is how many to read at once.
	Lookahead = 32
	// A smaller table stays in the processor's cache by itself.
	largeTable = 4096

	cacheLine   = 64
	linesWarmed = 4
)

// Warmer reads ahead in one of the root's maps. It changes nothing, so a wrong guess costs only time.
type Warmer interface {
	// Worthwhile reports whether the map is large enough to gain by it.
	Worthwhile() bool
	// Expect notes the key that r is at.
	Expect(r *wire.Reader)
	// Warm brings the expected rows into the processor's cache.
	Warm()
}

// WarmerOf returns the Warmer of a map in the root entity, or nil.
func (s *Store) WarmerOf(rootID int64, fieldID uint16) Warmer {
	if field := fieldOf(s.byID[rootID], fieldID); field != nil {
		return field.rows
	}
	return nil
}

func (c *collection[K, F]) Worthwhile() bool { return c.table.rows.count >= largeTable }

func (c *collection[K, F]) Expect(r *wire.Reader) {
	var none K
	t := c.table
	if text, isText := any(&t.expected).(*string); isText {
		raw := r.Raw()
		*text = unsafe.String(unsafe.SliceData(raw), len(raw)) // the codec would allocate
	} else {
		t.entity.Key.Read(r, &t.expected)
	}
	c.hashes, t.expected = append(c.hashes, t.hash(c.number, 0, &t.expected)), none
}

func (c *collection[K, F]) Warm() {
	t := c.table
	var sum uint32
	for _, hash := range c.hashes {
		sum += t.index.bucket(hash).entries[hash&bucketMask].hash
	}
	slots := c.hashes[:0]
	for _, hash := range c.hashes {
		if found := t.index.first(hash); found != 0 {
			slots = append(slots, found.slot())
		}
	}
	t.warm(slots)
	c.hashes, t.store.sink = c.hashes[:0], t.store.sink+sum
}

func (t *Table[K, F]) warm(slots []uint32) {
	size := min(unsafe.Sizeof(row[K, F]{}), linesWarmed*cacheLine)
	var sum byte
	for _, slot := range slots {
		if r := t.rows.find(slot); r != nil {
			bytes := unsafe.Slice((*byte)(unsafe.Pointer(r)), size)
			sum += bytes[0] + bytes[min(cacheLine, size-1)] + bytes[min(2*cacheLine, size-1)] + bytes[size-1]
		}
	}
	t.store.sink += uint32(sum)
}

// WarmUpdates reads ahead the rows of the next few operations, in the table that was last applied to.
func (s *Store) WarmUpdates(ops wire.Reader) {
	if s.applied == nil || s.applied.size() < largeTable {
		return
	}
	slots, id := s.slots[:0], s.applied.id()
	for n := 0; n < Lookahead && ops.More(); n++ {
		if table, slot, isUpdate := op.Skim(&ops); isUpdate && table == id {
			slots = append(slots, slot)
		}
	}
	s.applied.warm(slots)
}
