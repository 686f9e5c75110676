// Package state has the types that generated getters return.
package state

import "iter"

// List is a read-only view of a list in an entity. It never changes, so it is
// safe to keep: setting the field gives the entity another list.
type List[T any] struct {
	items []T
	clone func(T) T
}

// ListOf returns a view of items, for generated code. If items hold slices of
// their own, clone must copy one deeply; otherwise it is nil.
func ListOf[T any](items []T, clone func(T) T) List[T] { return List[T]{items, clone} }

// Len returns the number of items.
func (l List[T]) Len() int { return len(l.items) }

// At returns a copy of an item.
func (l List[T]) At(i int) T {
	if l.clone != nil {
		return l.clone(l.items[i])
	}
	return l.items[i]
}

// All visits a copy of each item, in order.
func (l List[T]) All() iter.Seq2[int, T] {
	return func(yield func(int, T) bool) {
		for i := range l.items {
			if !yield(i, l.At(i)) {
				return
			}
		}
	}
}

// Slice returns a copy of the items, which the caller may change.
func (l List[T]) Slice() []T {
	items := make([]T, len(l.items))
	for i := range items {
		items[i] = l.At(i)
	}
	return items
}
