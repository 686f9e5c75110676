// Package ring is a first-in, first-out queue that reuses its memory.
package ring

// Queue grows as needed; its user bounds it. The zero value is empty.
type Queue[T any] struct {
	items       []T // its length is a power of two
	head, count int
}

// Len returns the number of items.
func (q *Queue[T]) Len() int { return q.count }

// At returns the item that has i before it.
func (q *Queue[T]) At(i int) *T { return &q.items[(q.head+i)&(len(q.items)-1)] }

// Front returns the oldest item.
func (q *Queue[T]) Front() *T { return q.At(0) }

// Push adds an item.
func (q *Queue[T]) Push(item T) {
	if q.count == len(q.items) {
		grown := make([]T, max(8, 2*q.count))
		for i := range q.count {
			grown[i] = *q.At(i)
		}
		q.items, q.head = grown, 0
	}
	*q.At(q.count) = item
	q.count++
}

// Pop removes and returns the oldest item.
func (q *Queue[T]) Pop() T {
	var item T
	item, *q.Front() = *q.Front(), item
	q.head, q.count = (q.head+1)&(len(q.items)-1), q.count-1
	return item
}
