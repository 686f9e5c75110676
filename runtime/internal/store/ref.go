package store

// Ref is a handle to a row. Using one after its row is deleted, or after its
// handler has returned, panics.
type Ref[K comparable, F any] struct {
	table *Table[K, F]
	row   *row[K, F]
	turn  uint64
	slot  uint32
}

// staleHandle is what any handle panics with. Building the message later keeps
// the check small enough to inline.
type staleHandle struct{}

func (staleHandle) Error() string {
	return "an entity was used after it was deleted, after its handler returned, or after a Get that did not find it"
}

// Key returns the row's key.
func (r Ref[K, F]) Key() K {
	r.check()
	return r.row.key
}

// Slot returns the row's place in its table, which is the same on every replica.
func (r Ref[K, F]) Slot() uint32 { return r.slot }

// Read returns the row's fields, which the caller must not change.
func (r Ref[K, F]) Read() *F {
	r.check()
	return &r.row.fields
}

// Write returns the row's fields, for the caller to change at once. Slices in them may be
// replaced or appended to, but never changed in place: the undo copy shares them.
func (r Ref[K, F]) Write() *F {
	r.check()
	if !r.row.touched {
		r.table.touch(r.row, r.slot, false)
	}
	return &r.row.fields
}

// Reindex must follow a Write of a field by which rows are ordered.
func (r Ref[K, F]) Reindex() {
	if m := r.table.migrator; m != nil && m.unindexed == r.row {
		panic(errReindexes)
	}
	r.table.reorder(r.row, r.slot)
}

func (r Ref[K, F]) check() {
	if r.table == nil || r.turn != r.table.store.turn || !r.row.live {
		panic(staleHandle{})
	}
}

// holder is the entity through which a collection was reached. A handle to the
// collection is valid for as long as a Ref to that entity.
//
// With its view, a handle is four words: the most that Go keeps in registers.
type holder struct {
	header *header
	turn   uint64
	owner  uint32
}

func (r Ref[K, F]) holder() holder {
	r.check()
	return holder{&r.row.header, r.turn, r.slot}
}

func (h holder) check(s *Store) {
	if h.turn != s.turn || !h.header.live {
		panic(staleHandle{})
	}
}
