package store

import (
	"fmt"
	"hash/maphash"
	"reflect"
	"slices"

	"github.com/tandem-platform/tandem/model/wire"
)

// Entity describes a type of row, with key K and other fields F. Generated
// code fills it in.
type Entity[K comparable, F any] struct {
	// ID is the model's for an entity, zero for the runtime's own root, and
	// negative for the items of a field.
	ID   int64
	Name string
	Root bool

	Key      Codec[K]               // empty if K is NoKey
	Position func(fields *F) *int64 // nil unless it can be in a list or a queue

	// Version is that of a new row. VersionOf is nil unless the type has migrations.
	Version   uint16
	VersionOf func(fields *F) *uint16

	// AppendChanges appends a map of the fields in which now differs from was.
	AppendChanges func(b []byte, was, now *F) []byte
	ReadChanges   func(r *wire.Reader, fields *F)
}

// Table holds all the rows of one type, whichever collections they are in.
type Table[K comparable, F any] struct {
	entity      Entity[K, F]
	store       *Store
	rows        slab[row[K, F]]
	index       index
	seed        maphash.Seed
	collections []*collection[K, F] // that hold this type
	hasPointers bool                // F has
	hasOrders   bool                // one of them does
	fieldOrders bool                // and not by key, so that an update can move a row
	owned       []ownedField        // this type's own collections
	undo        []undo[K, F]
	hooks       []func(Ref[K, F], bool)
	migrator    *migrator[K, F] // nil unless the type has a version
	carried     *carried        // nil unless a later model has added fields
	zero        F
	scouted     K      // scratch
	shown       []byte // likewise
}

type row[K comparable, F any] struct {
	header
	key    K
	fields F
}

type header struct {
	owner      uint32 // the slot of the entity whose collection this is in
	prev, next link   // the other members of that collection
	scanned    uint32 // the last scan that has no need of this row as it now is
	collection uint16
	live       bool // false from its deletion to the end of the transaction
	touched    bool // the transaction has an undo entry for it
}

type undo[K comparable, F any] struct {
	row      *row[K, F]
	slot     uint32
	inserted bool
	was      F
}

// NewTable adds a table to s. A root exists from the start, in slot 0.
func NewTable[K comparable, F any](s *Store, entity Entity[K, F]) *Table[K, F] {
	t := &Table[K, F]{entity: entity, store: s, seed: maphash.MakeSeed(), hasPointers: hasPointers(reflect.TypeFor[F]())}
	if entity.Root {
		root := t.rows.claim(0)
		root.live = true
		root.scanned = s.scan.number
	} else if t.keyed() {
		t.index = newIndex()
	}
	if entity.VersionOf != nil {
		t.migrator = &migrator[K, F]{table: t}
		s.migrators = append(s.migrators, t.migrator)
	}
	if s.byID == nil {
		s.byID = map[int64]table{}
	}
	s.tables, s.byID[entity.ID] = append(s.tables, t), t
	return t
}

func hasPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return hasPointers(t.Elem())
	case reflect.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return hasPointers(f.Type) })
	}
	return t.Kind() > reflect.Complex128 // the last of the numbers
}

// TableOf returns the table of the entity with an id.
func TableOf[K comparable, F any](s *Store, id int64) *Table[K, F] { return s.byID[id].(*Table[K, F]) }

// Derive adds a hook that is called for each entity that a committed
// transaction, a record or a snapshot adds, changes or deletes.
func (t *Table[K, F]) Derive(hook func(entity Ref[K, F], deleted bool)) {
	t.hooks = append(t.hooks, hook)
}

func (t *Table[K, F]) keyed() bool { return t.entity.Key.Read != nil }
func (t *Table[K, F]) size() int   { return t.rows.count }
func (t *Table[K, F]) id() int64   { return t.entity.ID }

// At returns the row in a slot that is in use.
func (t *Table[K, F]) At(slot uint32) Ref[K, F] {
	return Ref[K, F]{table: t, row: t.rows.at(slot), turn: t.store.turn, slot: slot}
}

func (t *Table[K, F]) hash(collection uint16, owner uint32, key *K) uint32 {
	const goldenRatio = 0x9e3779b97f4a7c15
	place := uint64(collection)<<32 | uint64(owner)
	return uint32((maphash.Comparable(t.seed, *key) + place*goldenRatio) >> 32)
}

// hashOf returns 0 if the table has no keys.
func (t *Table[K, F]) hashOf(r *row[K, F]) uint32 {
	if !t.keyed() {
		return 0
	}
	return t.hash(r.collection, r.owner, &r.key)
}

func (t *Table[K, F]) lookUp(hash uint32, collection uint16, owner uint32, key *K) link {
	entries := t.index.bucket(hash).entries
	for i := hash & bucketMask; entries[i].link != 0; i = (i + 1) & bucketMask {
		if e := entries[i]; e.hash == hash {
			if r := t.rows.at(e.link.slot()); r.key == *key && r.owner == owner && r.collection == collection {
				return e.link
			}
		}
	}
	return 0
}

// enter puts a newly claimed row at the front of its collection, where a loop
// that is under way will not meet it.
func (t *Table[K, F]) enter(r *row[K, F], slot, hash uint32) {
	c := t.collections[r.collection]
	m := c.members.find(r.owner)
	if m == nil {
		m = c.members.claim(r.owner)
	}
	r.next, m.first = m.first, linkTo(slot)
	if r.next != 0 {
		t.rows.at(r.next.slot()).prev = m.first
	}
	r.scanned = t.store.scan.number
	t.revive(r, slot, hash)
}

func (t *Table[K, F]) revive(r *row[K, F], slot, hash uint32) {
	c := t.collections[r.collection]
	r.live = true
	c.members.at(r.owner).count++
	if t.keyed() {
		t.index.add(hash, slot)
	}
	t.reorder(r, slot)
}

// hide takes a row out of sight. It stays linked, so that a loop can step past it.
func (t *Table[K, F]) hide(r *row[K, F], slot uint32) {
	c := t.collections[r.collection]
	r.live = false
	c.members.at(r.owner).count--
	if t.keyed() {
		t.index.remove(t.hashOf(r), slot)
	}
	t.reorder(r, slot)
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
	if t.carried != nil {
		t.carried.forget(slot)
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
	hook(t.At(slot), deleted)
}

func (t *Table[K, F]) errorAt(slot uint32, problem string) error {
	return fmt.Errorf("%s in slot %d %s", t.entity.Name, slot, problem)
}
