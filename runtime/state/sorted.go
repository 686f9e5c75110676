package state

import (
	"iter"

	"github.com/tandem-platform/tandem/runtime/internal/store"
)

// Sorted has the range scans of an ordered map or an index. For an index, the key K is the indexed
// field.
//
// Each step of a scan takes logarithmic time, and sees the collection as it is at that step. So a loop
// also visits the entries that it adds, or moves, ahead of its own position.
type Sorted[K, V any] store.Sorted[K, V]

// First returns the entry with the lowest key, or false if the collection is empty.
func (s Sorted[K, V]) First() (key K, v V, found bool) { return store.Sorted[K, V](s).End(false) }

// Last returns the entry with the highest key, or false if the collection is empty.
func (s Sorted[K, V]) Last() (key K, v V, found bool) { return store.Sorted[K, V](s).End(true) }

// Ascending visits everything, from the lowest key up.
func (s Sorted[K, V]) Ascending() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { store.Sorted[K, V](s).Each(false, yield) }
}

// Descending visits everything, from the highest key down.
func (s Sorted[K, V]) Descending() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { store.Sorted[K, V](s).Each(true, yield) }
}

// From visits the keys at or above low, upward.
func (s Sorted[K, V]) From(low K) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { store.Sorted[K, V](s).EachFrom(low, false, yield) }
}

// Below visits the keys below high, downward.
func (s Sorted[K, V]) Below(high K) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { store.Sorted[K, V](s).EachFrom(high, true, yield) }
}

// Range visits the keys at or above low and below high, upward.
func (s Sorted[K, V]) Range(low, high K) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		sorted := store.Sorted[K, V](s)
		sorted.EachFrom(low, false, func(key K, v V) bool { return sorted.Compare(key, high) < 0 && yield(key, v) })
	}
}

// Index finds a map's entities by a field of type F. Entities that have the same value in the field
// come in the order of their keys.
type Index[F, E any] struct{ Sorted[F, E] }

// Equal visits the entities whose indexed field equals value.
func (x Index[F, E]) Equal(value F) iter.Seq[E] {
	return func(yield func(E) bool) {
		sorted := store.Sorted[F, E](x.Sorted)
		sorted.EachFrom(value, false, func(field F, e E) bool { return sorted.Compare(field, value) == 0 && yield(e) })
	}
}

// Get returns the first entity whose indexed field equals value, or false if no entity matches. In a
// unique index, at most one entity matches.
func (x Index[F, E]) Get(value F) (e E, found bool) {
	for e := range x.Equal(value) {
		return e, true
	}
	return e, false
}
