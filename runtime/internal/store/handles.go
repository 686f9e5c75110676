package store

import (
	"fmt"
	"iter"
)

// Ref is a handle to an entity. Using one after its entity is deleted, or
// after its handler has returned, panics.
type Ref[K comparable, F any] struct {
	table *Table[K, F]
	row   *row[K, F]
	turn  uint64
	slot  uint32
}

// staleHandle is what a Ref or a Map panics with. Building the message later
// keeps the check small enough to inline.
type staleHandle struct{}

func (staleHandle) Error() string {
	return "an entity was used after it was deleted, after its handler returned, or after a Get that did not find it"
}

// Key returns the entity's key.
func (r Ref[K, F]) Key() K {
	r.check()
	return r.row.key
}

// Read returns the entity's fields, which the caller must not change.
func (r Ref[K, F]) Read() *F {
	r.check()
	return &r.row.fields
}

// Write returns the entity's fields, for the caller to change at once. Slices
// in them must be replaced and never changed in place: the undo copy shares them.
func (r Ref[K, F]) Write() *F {
	r.check()
	if !r.row.touched {
		r.table.touch(r.row, r.slot, false)
	}
	return &r.row.fields
}

func (r Ref[K, F]) check() {
	if r.table == nil || r.turn != r.table.store.turn || !r.row.live {
		panic(staleHandle{})
	}
}

// Collection is a map field, across all the entities that have it.
type Collection[K comparable, F any] struct {
	table   *Table[K, F]
	number  uint16
	ownerID uint16
	fieldID uint16
	members slab[members] // by the owner's slot
}

type members struct {
	first link
	count uint32 // of the live ones
}

type ownedCollection interface{ deleteAll(owner uint32) }

// AddMap declares that a field of owner is a map of the entities in held.
func AddMap[OK, K comparable, OF, F any](owner *Table[OK, OF], fieldID uint16, held *Table[K, F]) {
	c := &Collection[K, F]{table: held, number: uint16(len(held.collections)), ownerID: owner.entity.ID, fieldID: fieldID}
	held.collections = append(held.collections, c)
	owner.owned = append(owner.owned, c)
}

func (c *Collection[K, F]) claimMembers(owner uint32) *members {
	if m := c.members.find(owner); m != nil {
		return m
	}
	return c.members.claim(owner)
}

// each calls visit for the live members of an owner's map.
func (c *Collection[K, F]) each(owner uint32, visit func(slot uint32) bool) {
	m := c.members.find(owner)
	if m == nil {
		return
	}
	for at := m.first; at != 0; {
		r := c.table.rows.at(at.slot())
		if r.live && !visit(at.slot()) {
			return
		}
		at = r.next
	}
}

func (c *Collection[K, F]) deleteAll(owner uint32) {
	c.each(owner, func(slot uint32) bool {
		c.table.deleteSlot(slot)
		return true
	})
}

// Map is a handle to one entity's map. It is valid for as long as a Ref to that entity.
type Map[K comparable, F any] struct {
	collection *Collection[K, F]
	owner      *header
	turn       uint64
	slot       uint32
}

// MapOf returns an entity's map, counting them in the order of AddMap.
func MapOf[K comparable, F any, OK comparable, OF any](owner Ref[OK, OF], number int) Map[K, F] {
	owner.check()
	c := owner.table.owned[number].(*Collection[K, F])
	return Map[K, F]{collection: c, owner: &owner.row.header, turn: owner.turn, slot: owner.slot}
}

func (m Map[K, F]) table() *Table[K, F] {
	if m.collection == nil || m.turn != m.collection.table.store.turn || !m.owner.live {
		panic(staleHandle{})
	}
	return m.collection.table
}

func (m Map[K, F]) lookUp(key K) (t *Table[K, F], hash uint32, found link) {
	t = m.table()
	hash = t.hash(m.collection.number, m.slot, key)
	return t, hash, t.lookUp(hash, m.collection.number, m.slot, key)
}

// Get returns the entity with a key, if there is one.
func (m Map[K, F]) Get(key K) (Ref[K, F], bool) {
	if t, _, found := m.lookUp(key); found != 0 {
		return t.ref(found.slot()), true
	}
	return Ref[K, F]{}, false
}

// GetOrAdd returns the entity with a key, and whether it had to be added.
func (m Map[K, F]) GetOrAdd(key K) (Ref[K, F], bool) {
	t, hash, found := m.lookUp(key)
	if found != 0 {
		return t.ref(found.slot()), false
	}
	slot := t.rows.lowestFree()
	if slot >= MaxEntities {
		panic(fmt.Errorf("there are %d of %s, which is the limit", MaxEntities, t.entity.Name))
	}
	r := t.rows.claim(slot)
	r.key, r.owner, r.collection = key, m.slot, m.collection.number
	t.enter(r, slot, hash)
	t.touch(r, slot, true)
	return t.ref(slot), true
}

// Delete deletes the entity with a key, and all in its maps. It reports whether there was one.
func (m Map[K, F]) Delete(key K) bool {
	t, _, found := m.lookUp(key)
	if found != 0 {
		t.deleteSlot(found.slot())
		t.store.deleteOrphans()
	}
	return found != 0
}

// Len returns how many entities the map holds.
func (m Map[K, F]) Len() int {
	m.table()
	if members := m.collection.members.find(m.slot); members != nil {
		return int(members.count)
	}
	return 0
}

// All visits the entities in no particular order. The loop may delete any of
// them, and does not visit those that it adds.
func (m Map[K, F]) All() iter.Seq[Ref[K, F]] {
	return func(yield func(Ref[K, F]) bool) {
		t := m.table()
		m.collection.each(m.slot, func(slot uint32) bool { return yield(t.ref(slot)) })
	}
}
