package store

import "fmt"

// collection is the rows that one field holds, across all the entities that have the field.
type collection[K comparable, F any] struct {
	table   *Table[K, F]
	number  uint16
	ownerID int64
	fieldID uint16
	members slab[members] // by the owner's slot
	orders  []order[K, F]

	// Rows that the running handler will probably look up. A transfer names two accounts.
	expected [2]link
	finders  int  // which take turns to have one of those
	last     link // found by its hash; code that gets a key often puts or deletes it next
}

type members struct {
	first link
	count uint32 // of the live ones
}

// slotted is the part of a collection that depends on neither its keys' type nor its fields'.
type slotted interface {
	next(owner uint32, after link) link
	slots() uint64
	holds(owner, slot uint32) bool
	delete(slot uint32)
}

// rows is a collection as a handle sees it, whatever the type of its fields.
type rows[K comparable] interface {
	slotted
	find(owner uint32, key *K) link
	findOrAdd(owner uint32, key *K) (slot uint32, added bool)
	addAt(owner uint32, position int64) (slot uint32)
	move(slot uint32, position int64)
	newestPosition(owner uint32) int64
	count(owner uint32) int
	key(slot uint32) K
	newFinder(keys *[Places]*K) *Finder
}

func (c *collection[K, F]) find(owner uint32, key *K) link {
	if !c.table.keyed() {
		return c.next(owner, 0)
	}
	for _, expected := range &c.expected {
		if expected != 0 && c.holdsKey(expected, owner, key) {
			return expected
		}
	}
	if c.last == 0 || !c.holdsKey(c.last, owner, key) {
		c.last = c.table.lookUp(c.table.hash(c.number, owner, key), c.number, owner, key)
	}
	return c.last
}

func (c *collection[K, F]) findOrAdd(owner uint32, key *K) (slot uint32, added bool) {
	if found := c.find(owner, key); found != 0 {
		return found.slot(), false
	}
	r, slot := c.claim(owner)
	r.key = *key
	c.table.insert(r, slot)
	return slot, true
}

func (c *collection[K, F]) addAt(owner uint32, position int64) uint32 {
	r, slot := c.claim(owner)
	*c.table.entity.Position(&r.fields) = position
	c.table.insert(r, slot)
	return slot
}

func (c *collection[K, F]) claim(owner uint32) (*row[K, F], uint32) {
	slot := c.table.rows.lowestFree()
	if slot >= MaxEntities {
		panic(fmt.Errorf("there are %d of %s, which is the limit", MaxEntities, c.table.entity.Name))
	}
	r := c.table.rows.claim(slot)
	r.owner, r.collection = owner, c.number
	if c.table.migrator != nil {
		*c.table.entity.VersionOf(&r.fields) = c.table.entity.Version
	}
	return r, slot
}

func (c *collection[K, F]) move(slot uint32, position int64) {
	ref := c.table.At(slot)
	*c.table.entity.Position(ref.Write()) = position
	ref.Reindex()
}

// newestPosition counts rows that this transaction has deleted.
func (c *collection[K, F]) newestPosition(owner uint32) int64 {
	if m := c.members.find(owner); m != nil {
		return *c.table.entity.Position(&c.table.rows.at(m.first.slot()).fields)
	}
	return 0
}

func (c *collection[K, F]) delete(slot uint32) {
	c.table.deleteSlot(slot)
	c.table.store.deleteOrphans()
}

func (c *collection[K, F]) deleteAll(owner uint32) {
	for at := c.next(owner, 0); at != 0; at = c.next(owner, at) {
		c.table.deleteSlot(at.slot())
	}
}

func (c *collection[K, F]) count(owner uint32) int {
	if m := c.members.find(owner); m != nil {
		return int(m.count)
	}
	return 0
}

// next returns the live member that follows another, or the first. The newest come first.
func (c *collection[K, F]) next(owner uint32, after link) (at link) {
	if after != 0 {
		at = c.table.rows.at(after.slot()).next
	} else if m := c.members.find(owner); m != nil && m.count > 0 {
		at = m.first
	}
	for at != 0 && !c.table.rows.at(at.slot()).live {
		at = c.table.rows.at(at.slot()).next
	}
	return at
}

func (c *collection[K, F]) key(slot uint32) K { return c.table.rows.at(slot).key }
