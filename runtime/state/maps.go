package state

import (
	"iter"

	"github.com/tandem-platform/tandem/runtime/internal/store"
)

// EntityMap holds entities by their keys: map<Entity> in a model.
type EntityMap[K comparable, E any] store.Handle[K, E]

func (m EntityMap[K, E]) handle() store.Handle[K, E] { return store.Handle[K, E](m) }

// Get returns the entity with a key, if there is one.
func (m EntityMap[K, E]) Get(key K) (e E, found bool) { return m.handle().Get(key) }

// GetOrAdd returns the entity with a key. If there is none, it adds one whose fields are zero.
func (m EntityMap[K, E]) GetOrAdd(key K) (e E, added bool) { return m.handle().GetOrAdd(key) }

// Delete deletes the entity with a key, and all that it holds. It reports whether there was one.
func (m EntityMap[K, E]) Delete(key K) bool { return m.handle().Delete(key) }

// Owns reports whether a key belongs to this shard. In a partitioned map, a handler that
// uses any other key is undone. If the map or the app is not split, every key belongs.
func (m EntityMap[K, E]) Owns(key K) bool { return m.handle().Owns(key) }

// DeleteMisplaced deletes an entity that this shard holds although another owns
// its key, and reports whether there was one. Only loops reach such an entity.
func (m EntityMap[K, E]) DeleteMisplaced(key K) bool { return m.handle().DeleteMisplaced(key) }

// Clear deletes every entity.
func (m EntityMap[K, E]) Clear() { m.handle().Clear() }

// Len returns how many entities there are.
func (m EntityMap[K, E]) Len() int { return m.handle().Len() }

// All visits the entities. An ordered map gives them by key. Any other gives
// them in no particular order, and leaves out those that the loop adds.
func (m EntityMap[K, E]) All() iter.Seq2[K, E] {
	return func(yield func(K, E) bool) { m.handle().Each(yield) }
}

// Scan is All in parts, for a map too large to walk in one handler. It visits
// at most limit entities, and perhaps none, from a cursor that starts at 0. It
// returns the cursor for the next call, or 0 at the end. An entity that is there
// throughout is visited once, in no particular order, even across a failover.
func (m EntityMap[K, E]) Scan(cursor uint64, limit int, visit func(K, E)) (next uint64) {
	return m.handle().Scan(cursor, limit, visit)
}

// Map holds values by key: map<K, V> in a model.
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

// DeleteMisplaced deletes a key that another shard owns, and reports whether it was here.
func (m Map[K, V]) DeleteMisplaced(key K) bool { return m.handle().DeleteMisplaced(key) }

// Clear deletes every key.
func (m Map[K, V]) Clear() { m.handle().Clear() }

// Len returns how many keys there are.
func (m Map[K, V]) Len() int { return m.handle().Len() }

// All visits the keys and values, as EntityMap.All does.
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

// Child holds one entity or none: a field whose type is an entity.
type Child[E any] store.Handle[struct{}, E]

func (c Child[E]) handle() store.Handle[struct{}, E] { return store.Handle[struct{}, E](c) }

// Get returns the entity, if there is one.
func (c Child[E]) Get() (e E, found bool) { return c.handle().Get(struct{}{}) }

// GetOrAdd returns the entity. If there is none, it adds one whose fields are zero.
func (c Child[E]) GetOrAdd() (e E, added bool) { return c.handle().GetOrAdd(struct{}{}) }

// Delete deletes the entity, and all that it holds. It reports whether there was one.
func (c Child[E]) Delete() bool { return c.handle().Delete(struct{}{}) }
