package state

import (
	"iter"

	"github.com/tandem-platform/tandem/runtime/internal/store"
)

// Queue holds values first in, first out: queue<T> in a model.
type Queue[T any] store.Handle[struct{}, T]

// Len returns how many values there are.
func (q Queue[T]) Len() int { return List[T](q).Len() }

// Push adds a value at the back.
func (q Queue[T]) Push(v T) { List[T](q).Append(v) }

// Front returns the oldest value, or false if the queue is empty.
func (q Queue[T]) Front() (v T, found bool) { return EntityQueue[T](q).Front() }

// Pop removes and returns the oldest value, or returns false if the queue is empty.
func (q Queue[T]) Pop() (v T, found bool) {
	v, found = q.Front()
	if found {
		List[T](q).Delete(0)
	}
	return v, found
}

// Clear deletes every value.
func (q Queue[T]) Clear() { List[T](q).Clear() }

// All visits the values from oldest to newest. A loop may call Pop without skipping a value.
func (q Queue[T]) All() iter.Seq[T] { return EntityQueue[T](q).All() }

// EntityQueue holds entities first in, first out: queue<Entity> in a model.
type EntityQueue[E any] store.Handle[struct{}, E]

// Len returns how many entities there are.
func (q EntityQueue[E]) Len() int { return EntityList[E](q).Len() }

// Push adds an entity with zero fields at the back, and returns it.
func (q EntityQueue[E]) Push() E { return EntityList[E](q).Append() }

// Front returns the oldest entity, or false if the queue is empty.
func (q EntityQueue[E]) Front() (e E, found bool) {
	if q.Len() == 0 {
		return e, false
	}
	return EntityList[E](q).At(0), true
}

// DeleteFront deletes the oldest entity, and all that it holds. It returns false if the queue was
// empty.
func (q EntityQueue[E]) DeleteFront() bool {
	found := q.Len() > 0
	if found {
		EntityList[E](q).Delete(0)
	}
	return found
}

// Clear deletes every entity.
func (q EntityQueue[E]) Clear() { EntityList[E](q).Clear() }

// All visits the entities from oldest to newest. A loop may call DeleteFront without skipping an
// entity.
func (q EntityQueue[E]) All() iter.Seq[E] {
	return func(yield func(E) bool) { store.Handle[struct{}, E](q).InOrder(yield) }
}
