package state

import (
	"iter"

	"github.com/tandem-platform/tandem/runtime/internal/store"
)

// List is a sequence of values, declared as list<T> in a model. Reading, inserting or deleting a value
// at any index takes logarithmic time. An index out of range panics.
type List[T any] store.Handle[struct{}, T]

func (l List[T]) handle() store.Handle[struct{}, T] { return store.Handle[struct{}, T](l) }

// Len returns how many values there are.
func (l List[T]) Len() int { return l.handle().Len() }

// At returns the value at index i.
func (l List[T]) At(i int) T { return l.handle().At(i) }

// Set replaces the value at index i.
func (l List[T]) Set(i int, v T) { l.handle().SetAt(i, v) }

// Append adds values at the end.
func (l List[T]) Append(values ...T) {
	for _, v := range values {
		l.Insert(l.Len(), v)
	}
}

// Insert adds v at index i. The values from i on move to the next higher index.
func (l List[T]) Insert(i int, v T) { l.handle().InsertAt(i, v) }

// Delete deletes the value at index i. The values after it move to the next lower index.
func (l List[T]) Delete(i int) { l.handle().DeleteAt(i) }

// Clear deletes every value.
func (l List[T]) Clear() { l.handle().Clear() }

// All visits the values in order of index. It checks the length before each step, so a loop may change
// the list.
func (l List[T]) All() iter.Seq2[int, T] { return EntityList[T](l).All() }

// Slice returns a copy of the values.
func (l List[T]) Slice() []T {
	values := make([]T, l.Len())
	for i := range values {
		values[i] = l.At(i)
	}
	return values
}

// EntityList is a sequence of entities, declared as list<Entity> in a model. Its costs are those of a
// [List], and an index out of range panics.
type EntityList[E any] store.Handle[struct{}, E]

func (l EntityList[E]) handle() store.Handle[struct{}, E] { return store.Handle[struct{}, E](l) }

// Len returns how many entities there are.
func (l EntityList[E]) Len() int { return l.handle().Len() }

// At returns the entity at index i.
func (l EntityList[E]) At(i int) E { return l.handle().At(i) }

// Append adds an entity with zero fields at the end, and returns it.
func (l EntityList[E]) Append() E { return l.Insert(l.Len()) }

// Insert adds an entity with zero fields at index i, and returns it.
func (l EntityList[E]) Insert(i int) E { return l.handle().AddAt(i) }

// Delete deletes the entity at index i, and all that it holds. The entities after it move to the next
// lower index.
func (l EntityList[E]) Delete(i int) { l.handle().DeleteAt(i) }

// Clear deletes every entity.
func (l EntityList[E]) Clear() { l.handle().Clear() }

// All visits the entities in order of index. It checks the length before each step, so a loop may
// change the list.
func (l EntityList[E]) All() iter.Seq2[int, E] {
	return func(yield func(int, E) bool) {
		for i := 0; i < l.Len() && yield(i, l.At(i)); {
			i++
		}
	}
}
