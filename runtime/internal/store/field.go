package store

import (
	"cmp"

	"github.com/tandem-platform/tandem/model/wire"
)

// NoKey is the key of the root, of a nested entity, and of whatever is in a list or a queue.
type NoKey = struct{}

// Codec is what the store needs to know of a key's or an item's type.
type Codec[T any] struct {
	Append  func(b []byte, v *T) []byte
	Read    func(r *wire.Reader, v *T)
	Clone   func(v T) T        // nil if a plain copy will do
	Differs func(a, b *T) bool // only for items
	Compare func(a, b T) int   // only for keys
}

func (c *Codec[T]) clone(v T) T {
	if c.Clone == nil {
		return v
	}
	return c.Clone(v)
}

// Field is a collection field, whose handles give out its rows as values of type V.
type Field[K comparable, F, V any] struct {
	collection *collection[K, F]
	view       *view[K, V]
}

// view is a Field as a handle sees it.
type view[K comparable, V any] struct {
	store  *Store
	rows   rows[K]
	key    *Codec[K]
	sought K // a pointer to a caller's key would move that to the heap
	value  func(slot uint32) V
	ifLive func(slot uint32) (V, bool)
	put    func(slot uint32, v V) // nil for entities

	checkIndexes func() // nil unless its entities have migrations

	ownership  Ownership         // nil unless it is partitioned
	byKey      *sortedView[K, V] // nil unless it is an ordered map
	indexes    []erased          // each a *sortedView of V
	byPosition *sorter[int64]    // nil unless it is a list or a queue
	step       int64             // between the positions of items added at an end
}

// erased holds a value whose type arguments only generated code knows.
type erased = any

// ownedField is a Field as its owner's table sees it.
type ownedField struct {
	id   uint16
	rows interface {
		portable
		deleteAll(owner uint32)
		count(owner uint32) int
	}
	view      erased
	ownership *Ownership // the view's
}

// AddEntities declares that a field of owner holds entities from a table.
func AddEntities[OK, K comparable, OF, F, V any](owner *Table[OK, OF], fieldID uint16, held *Table[K, F], wrap func(Ref[K, F]) V) Field[K, F, V] {
	c := held.addCollection(owner.entity.ID, fieldID)
	v := &view[K, V]{store: held.store, rows: c, key: &held.entity.Key, value: func(slot uint32) V { return wrap(held.At(slot)) }}
	v.ifLive = func(slot uint32) (value V, live bool) {
		r := held.rows.peek(slot)
		if r == nil || !r.live {
			return value, false
		}
		return wrap(Ref[K, F]{held, r, held.store.turn, slot}), true
	}
	if m := held.migrator; m != nil {
		m.watch(c)
		v.value = func(slot uint32) V { return wrap(m.current(slot)) }
		v.checkIndexes = m.checkIndexes
	}
	owner.own(ownedField{fieldID, c, v, &v.ownership})
	return Field[K, F, V]{c, v}
}

func (t *Table[K, F]) addCollection(ownerID int64, fieldID uint16) *collection[K, F] {
	c := &collection[K, F]{table: t, number: uint16(len(t.collections)), ownerID: ownerID, fieldID: fieldID}
	t.collections = append(t.collections, c)
	return c
}

func (t *Table[K, F]) own(field ownedField) { t.owned = append(t.owned, field) }

// Item is the row of a collection that holds values.
type Item[V any] struct {
	position int64
	Value    V
}

// The ids of an Item's fields. An entity in a list or a queue has a position too.
const (
	PositionField = 0
	ValueField    = 1
)

// ItemsID returns the id of the table for the values that a field holds.
func ItemsID(ownerID int64, fieldID uint16) int64 { return -(ownerID<<16 | int64(fieldID)) }

// AddItems declares that a field of owner holds values, in a table of its own.
// A set has no codec for them, and a list or a queue none for keys.
func AddItems[OK, K comparable, OF, V any](owner *Table[OK, OF], fieldID uint16, name string, key Codec[K], value Codec[V]) Field[K, Item[V], V] {
	table := NewTable(owner.store, Entity[K, Item[V]]{
		ID: ItemsID(owner.entity.ID, fieldID), Name: name, Key: key,
		Position: func(item *Item[V]) *int64 { return &item.position }, AppendChanges: value.appendItem, ReadChanges: value.readItem,
	})
	f := AddEntities(owner, fieldID, table, func(ref Ref[K, Item[V]]) V { return value.clone(ref.row.fields.Value) })
	f.view.put = func(slot uint32, v V) {
		ref := table.At(slot)
		ref.Write().Value = value.clone(v)
		ref.Reindex()
	}
	return f
}

func (c *Codec[T]) appendItem(b []byte, was, now *Item[T]) []byte {
	b, fields := wire.BeginFields(b)
	if now.position != was.position {
		b = wire.AppendInt(fields.Add(b, PositionField), now.position)
	}
	if c.Differs != nil && c.Differs(&now.Value, &was.Value) {
		b = c.Append(fields.Add(b, ValueField), &now.Value)
	}
	return b
}

func (c *Codec[T]) readItem(r *wire.Reader, item *Item[T]) {
	for n := r.Map(); n > 0; n-- {
		switch id := r.Uint(16); {
		case id == PositionField:
			item.position = r.Int(64)
		case id == ValueField && c.Read != nil:
			*item = Item[T]{position: item.position}
			c.Read(r, &item.Value)
		default:
			r.Skip()
		}
	}
}

// Table returns the table of the field's rows.
func (f Field[K, F, V]) Table() *Table[K, F] { return f.collection.table }

// AsOrderedMap keeps the field's rows in the order of their keys.
func (f Field[K, F, V]) AsOrderedMap() Field[K, F, V] {
	byKey := addOrder(f.collection, Index[K, F, K]{Compare: f.view.key.Compare, Value: func(key *K, _ *F) (K, bool) { return *key, true }})
	f.view.byKey = &sortedView[K, V]{f.view.store, byKey, f.view.value}
	return f
}

// AsQueue keeps the field's rows in the order in which they were added.
func (f Field[K, F, V]) AsQueue() { f.sequence(1) }

// AsList is AsQueue with room between the rows for others.
func (f Field[K, F, V]) AsList() { f.sequence(1 << 20) }

func (f Field[K, F, V]) sequence(step int64) {
	position := f.collection.table.entity.Position
	f.collection.table.fieldOrders = true
	f.view.step, f.view.byPosition = step, addOrder(f.collection, Index[K, F, int64]{
		Compare: cmp.Compare[int64], Value: func(_ *K, fields *F) (int64, bool) { return *position(fields), true },
	})
}

// Index describes a way to find a map's entities by one of their fields.
type Index[K comparable, F, I any] struct {
	Name    string
	Unique  bool
	Value   func(key *K, fields *F) (value I, present bool)
	Compare func(a, b I) int
}

// AddIndex adds an index to a map.
func AddIndex[K comparable, F, V, I any](f Field[K, F, V], index Index[K, F, I]) {
	f.collection.table.fieldOrders = true
	f.view.indexes = append(f.view.indexes, &sortedView[I, V]{f.view.store, addOrder(f.collection, index), f.view.value})
}
