package state

import (
	"iter"

	"github.com/tandem-platform/tandem/runtime/internal/store"
)

// EntityMap holds entities by their keys. It is declared as map<Entity> in a model.
type EntityMap[K comparable, E any] store.Handle[K, E]

func (m EntityMap[K, E]) handle() store.Handle[K, E] { return store.Handle[K, E](m) }

// Get returns the entity that has the key, and whether it exists. If it does not, using the returned
// entity panics.
func (m EntityMap[K, E]) Get(key K) (e E, found bool) { return m.handle().Get(key) }

// GetOrAdd returns the entity that has the key. If the key is new, it first adds an entity with zero
// fields, and reports that.
func (m EntityMap[K, E]) GetOrAdd(key K) (e E, added bool) { return m.handle().GetOrAdd(key) }

// Delete deletes the entity that has the key, and all that the entity holds. It reports whether the
// entity existed.
func (m EntityMap[K, E]) Delete(key K) bool { return m.handle().Delete(key) }

// Owns reports whether the key belongs to this shard. In a map that is partitioned among shards, a
// handler that uses another shard's key fails and is undone. If the map is not partitioned, or the app
// is not sharded, Owns is always true.
func (m EntityMap[K, E]) Owns(key K) bool { return m.handle().Owns(key) }

// DeleteMisplaced deletes an entity that this shard holds although its key belongs to another shard,
// and reports whether the entity existed. Get and Delete refuse such a key, so only a loop can find the
// entity. See "Misplaced entries" in docs/shards.md.
func (m EntityMap[K, E]) DeleteMisplaced(key K) bool { return m.handle().DeleteMisplaced(key) }

// Clear deletes every entity.
func (m EntityMap[K, E]) Clear() { m.handle().Clear() }

// Len returns how many entities there are.
func (m EntityMap[K, E]) Len() int { return m.handle().Len() }

// All visits the keys and their entities. An ordered map gives them in order of key. A plain map gives
// them in no particular order, and leaves out the entities that the loop adds.
func (m EntityMap[K, E]) All() iter.Seq2[K, E] {
	return func(yield func(K, E) bool) { m.handle().Each(yield) }
}

// Scan walks the map a part at a time, for a map that is too large to walk in one handler. Pass 0 as
// the first cursor. Each call visits at most limit entities, and perhaps none, and returns the cursor
// for the next call, or 0 at the end. An entity that exists throughout the walk is visited once, in no
// particular order, even across a failover.
func (m EntityMap[K, E]) Scan(cursor uint64, limit int, visit func(K, E)) (next uint64) {
	return m.handle().Scan(cursor, limit, visit)
}

// Map holds values by key. It is declared as map<K, V> in a model.
type Map[K comparable, V any] store.Handle[K, V]

func (m Map[K, V]) handle() store.Handle[K, V] { return store.Handle[K, V](m) }

// Get returns a key's value, or zero and false.
func (m Map[K, V]) Get(key K) (v V, found bool) { return m.handle().Get(key) }

// Put sets a key's value.
func (m Map[K, V]) Put(key K, v V) { m.handle().Put(key, v) }

// Delete deletes a key, and reports whether it was there.
func (m Map[K, V]) Delete(key K) bool { return m.handle().Delete(key) }

// Owns reports whether a key belongs to this shard, as EntityMap.Owns does.
func (m Map[K, V]) Owns(key K) bool { return m.handle().Owns(key) }

// DeleteMisplaced deletes a key that belongs to another shard, and reports whether this shard held it.
func (m Map[K, V]) DeleteMisplaced(key K) bool { return m.handle().DeleteMisplaced(key) }

// Clear deletes every key.
func (m Map[K, V]) Clear() { m.handle().Clear() }

// Len returns how many keys there are.
func (m Map[K, V]) Len() int { return m.handle().Len() }

// All visits the keys and their values. An ordered map gives them in order of key. A plain map gives
// them in no particular order, and leaves out the keys that the loop adds.
func (m Map[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.handle().Each(yield) }
}

// OrderedEntityMap is an EntityMap with range scans: ordered_map<Entity> in a model.
type OrderedEntityMap[K comparable, E any] struct {
	EntityMap[K, E]
	Sorted[K, E]
}

// OrderedMap is a Map with range scans: ordered_map<K, V> in a model.
type OrderedMap[K comparable, V any] struct {
	Map[K, V]
	Sorted[K, V]
}

// Set holds distinct values: set<K> in a model.
type Set[K comparable] store.Handle[K, struct{}]

func (s Set[K]) handle() store.Handle[K, struct{}] { return store.Handle[K, struct{}](s) }

// Has reports whether v is in the set.
func (s Set[K]) Has(v K) bool {
	_, found := s.handle().Get(v)
	return found
}

// Add adds v, and reports whether it is new.
func (s Set[K]) Add(v K) bool {
	_, added := s.handle().GetOrAdd(v)
	return added
}

// Delete deletes v, and reports whether it was there.
func (s Set[K]) Delete(v K) bool { return s.handle().Delete(v) }

// Owns reports whether v belongs to this shard, as EntityMap.Owns does.
func (s Set[K]) Owns(v K) bool { return s.handle().Owns(v) }

// DeleteMisplaced deletes a value that another shard owns, and reports whether it was here.
func (s Set[K]) DeleteMisplaced(v K) bool { return s.handle().DeleteMisplaced(v) }

// Clear deletes every value.
func (s Set[K]) Clear() { s.handle().Clear() }

// Len returns how many values there are.
func (s Set[K]) Len() int { return s.handle().Len() }

// All visits the values in no particular order, and leaves out those that the loop adds.
func (s Set[K]) All() iter.Seq[K] {
	return func(yield func(K) bool) { s.handle().Each(func(v K, _ struct{}) bool { return yield(v) }) }
}

// Child holds one entity, or is empty. It is the Go type of a field whose type in the model is an
// entity.
type Child[E any] store.Handle[struct{}, E]

func (c Child[E]) handle() store.Handle[struct{}, E] { return store.Handle[struct{}, E](c) }

// Get returns the entity, and whether it exists.
func (c Child[E]) Get() (e E, found bool) { return c.handle().Get(struct{}{}) }

// GetOrAdd returns the entity. If the field is empty, it first adds an entity with zero fields, and
// reports that.
func (c Child[E]) GetOrAdd() (e E, added bool) { return c.handle().GetOrAdd(struct{}{}) }

// Delete deletes the entity, and all that it holds. It reports whether the entity existed.
func (c Child[E]) Delete() bool { return c.handle().Delete(struct{}{}) }
