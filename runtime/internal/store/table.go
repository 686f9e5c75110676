package store

import (
	"fmt"
	"hash/maphash"

	"github.com/tandem-platform/tandem/model/wire"
)

// Entity describes an entity type with key K and other fields F. Generated
// code fills it in.
type Entity[K comparable, F any] struct {
	ID   uint16
	Name string

	// The root has no key, and leaves these two nil.
	AppendKey func(b []byte, key *K) []byte
	ReadKey   func(r *wire.Reader, key *K)

	// AppendChanges appends a map of the fields in which now differs from was.
	AppendChanges func(b []byte, was, now *F) []byte
	ReadChanges   func(r *wire.Reader, fields *F)
}

// Table holds all the entities of one type, whichever maps they are in.
type Table[K comparable, F any] struct {
	entity      Entity[K, F]
	store       *Store
	rows        slab[row[K, F]]
	index       index
	seed        maphash.Seed
	collections []*Collection[K, F] // the map fields that hold this type
	owned       []ownedCollection   // this type's own map fields
	undo        []undo[F]
	hooks       []func(Ref[K, F], bool)
	zero        F
}

type row[K comparable, F any] struct {
	header
	key    K
	fields F
}

type header struct {
	owner      uint32 // the slot of the entity whose map this is in
	prev, next link   // the other members of that map
	scanned    uint32 // the last scan that has no need of this row as it now is
	collection uint16
	live       bool // false from its deletion to the end of the transaction
	touched    bool // the transaction has an undo entry for it
}

type undo[F any] struct {
	slot     uint32
	inserted bool
	was      F
}

// NewTable adds a table to s. An entity without a key is the root, which exists from the start.
func NewTable[K comparable, F any](s *Store, entity Entity[K, F]) *Table[K, F] {
	t := &Table[K, F]{entity: entity, store: s, seed: maphash.MakeSeed()}
	if t.isRoot() {
		t.rows.claim(0).live = true
	} else {
		t.index = newIndex()
	}
	s.tables = append(s.tables, t)
	s.byID = append(s.byID, make([]table, max(0, int(entity.ID)+1-len(s.byID)))...)
	s.byID[entity.ID] = t
	return t
}

// TableOf returns the table of the entity with an id.
func TableOf[K comparable, F any](s *Store, id uint16) *Table[K, F] { return s.byID[id].(*Table[K, F]) }

// Root returns the root entity.
func (t *Table[K, F]) Root() Ref[K, F] { return t.ref(0) }

// Derive adds a hook that is called for each entity that a committed
// transaction, a record or a snapshot adds, changes or deletes.
func (t *Table[K, F]) Derive(hook func(entity Ref[K, F], deleted bool)) {
	t.hooks = append(t.hooks, hook)
}

func (t *Table[K, F]) isRoot() bool { return t.entity.ReadKey == nil }
func (t *Table[K, F]) size() int    { return t.rows.count }

func (t *Table[K, F]) ref(slot uint32) Ref[K, F] {
	return Ref[K, F]{table: t, row: t.rows.at(slot), turn: t.store.turn, slot: slot}
}

func (t *Table[K, F]) hash(collection uint16, owner uint32, key K) uint32 {
	const goldenRatio = 0x9e3779b97f4a7c15
	place := uint64(collection)<<32 | uint64(owner)
	return uint32((maphash.Comparable(t.seed, key) + place*goldenRatio) >> 32)
}

func (t *Table[K, F]) hashOf(r *row[K, F]) uint32 { return t.hash(r.collection, r.owner, r.key) }

func (t *Table[K, F]) lookUp(hash uint32, collection uint16, owner uint32, key K) link {
	entries := t.index.bucket(hash).entries
	for i := hash & bucketMask; entries[i].link != 0; i = (i + 1) & bucketMask {
		if e := entries[i]; e.hash == hash {
			if r := t.rows.at(e.link.slot()); r.key == key && r.owner == owner && r.collection == collection {
				return e.link
			}
		}
	}
	return 0
}

// enter puts a newly claimed row at the front of its map, where a loop over
// the map that is under way will not meet it.
func (t *Table[K, F]) enter(r *row[K, F], slot, hash uint32) {
	m := t.collections[r.collection].claimMembers(r.owner)
	if r.next, m.first = m.first, linkTo(slot); r.next != 0 {
		t.rows.at(r.next.slot()).prev = m.first
	}
	r.scanned = t.store.scan.number
	t.revive(r, slot, hash)
}

func (t *Table[K, F]) revive(r *row[K, F], slot, hash uint32) {
	r.live = true
	t.index.add(hash, slot)
	t.collections[r.collection].members.at(r.owner).count++
}

// hide takes a row out of sight. It stays linked, so that a loop can step past it.
func (t *Table[K, F]) hide(r *row[K, F], slot uint32) {
	r.live = false
	t.index.remove(t.hashOf(r), slot)
	t.collections[r.collection].members.at(r.owner).count--
}

// free ends a hidden row.
func (t *Table[K, F]) free(r *row[K, F], slot uint32) {
	members := &t.collections[r.collection].members
	if r.next != 0 {
		t.rows.at(r.next.slot()).prev = r.prev
	}
	switch {
	case r.prev != 0:
		t.rows.at(r.prev.slot()).next = r.next
	case r.next != 0:
		members.at(r.owner).first = r.next
	default:
		members.release(r.owner)
	}
	t.rows.release(slot)
}

// derive runs the hooks. A deleted entity can be read for as long as they run.
func (t *Table[K, F]) derive(r *row[K, F], slot uint32, deleted bool) {
	for _, hook := range t.hooks {
		live := r.live
		r.live = true
		t.runHook(hook, slot, deleted)
		r.live = live
		t.store.turn++
	}
}

// runHook survives a panic, which would otherwise stop both nodes, and again on every restart.
func (t *Table[K, F]) runHook(hook func(Ref[K, F], bool), slot uint32, deleted bool) {
	defer func() {
		if value := recover(); value != nil {
			t.store.OnHookPanic(t.entity.Name, value)
		}
	}()
	hook(t.ref(slot), deleted)
}

func (t *Table[K, F]) errorAt(slot uint32, problem string) error {
	return fmt.Errorf("%s in slot %d %s", t.entity.Name, slot, problem)
}
