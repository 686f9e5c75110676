package store

import (
	"cmp"
	"fmt"
	"math"
)

// place is a point in an order: a row, with the value that it had there. With
// no row, it is just before all that have the value.
type place[V any] struct {
	value V
	link  link
}

// sorter keeps rows in the order of a value that each has. Orders are not
// replicated: each node keeps its own up to date as rows come, change and go.
type sorter[V any] struct {
	forest   forest
	values   slab[V] // by slot
	compare  func(a, b V) int
	breakTie func(a, b link) int
	sought   place[V] // what the link called probe stands for
}

const probe link = math.MaxUint32

func (s *sorter[V]) resolve(l link) (*V, link) {
	if l == probe {
		return &s.sought.value, s.sought.link
	}
	return s.values.at(l.slot()), l
}

func (s *sorter[V]) less(a, b link) bool {
	first, a := s.resolve(a)
	second, b := s.resolve(b)
	if order := s.compare(*first, *second); order != 0 {
		return order < 0
	}
	return s.breakTie(a, b) < 0
}

func (s *sorter[V]) placeOf(l link) (p place[V], found bool) {
	if l == 0 {
		return p, false
	}
	return place[V]{*s.values.at(l.slot()), l}, true
}

// end returns the first place, or the last.
func (s *sorter[V]) end(owner uint32, last bool) (place[V], bool) {
	return s.placeOf(s.forest.end(owner, last))
}

// beyond returns the nearest place after from, or before it. Seeking afresh at
// each step is what lets a loop change the collection that it walks.
func (s *sorter[V]) beyond(owner uint32, from place[V], backward bool) (place[V], bool) {
	s.sought = from
	return s.placeOf(s.forest.beyond(owner, probe, backward))
}

// put moves a row to where a value belongs, or out of the order if it has none.
func (s *sorter[V]) put(owner, slot uint32, value V, present bool) {
	old := s.values.find(slot)
	if old != nil && present && s.compare(*old, value) == 0 {
		*old = value // 0 and -0 are equal, and not the same
		return
	}
	if old != nil {
		s.forest.remove(owner, linkTo(slot))
		s.values.release(slot)
	}
	if present {
		*s.values.claim(slot) = value
		s.forest.add(owner, linkTo(slot))
	}
}

// checkUnique runs at the end of a transaction, so two entities may swap values within one.
func (s *sorter[V]) checkUnique(owner, slot uint32, name string) error {
	if value := s.values.find(slot); value != nil {
		first, _ := s.beyond(owner, place[V]{value: *value}, false)
		if second, found := s.beyond(owner, first, false); found && s.compare(second.value, *value) == 0 {
			return fmt.Errorf("%s must be unique, and another already has %.200s", name, fmt.Sprint(*value))
		}
	}
	return nil
}

// order is how a collection keeps a sorter of any type up to date.
type order[K comparable, F any] struct {
	update func(r *row[K, F], slot uint32)
	check  func(r *row[K, F], u *undo[K, F]) error // nil unless it is unique
}

// addOrder sorts a collection's live rows by a value of theirs, and then by key.
func addOrder[K comparable, F, V any](c *collection[K, F], index Index[K, F, V]) *sorter[V] {
	s := &sorter[V]{compare: index.Compare, breakTie: c.table.breakTie}
	s.forest.less = s.less
	o := order[K, F]{update: func(r *row[K, F], slot uint32) {
		value, present := index.Value(&r.key, &r.fields)
		s.put(r.owner, slot, value, present && r.live)
	}}
	if index.Unique {
		o.check = func(r *row[K, F], u *undo[K, F]) error {
			old, had := index.Value(&r.key, &u.was)
			if value, _ := index.Value(&r.key, &r.fields); had && !u.inserted && index.Compare(old, value) == 0 {
				return nil
			}
			return s.checkUnique(r.owner, u.slot, index.Name)
		}
	}
	c.orders, c.table.hasOrders = append(c.orders, o), true
	return s
}

func (t *Table[K, F]) breakTie(a, b link) int {
	if a == b || a == 0 || b == 0 || !t.keyed() {
		return cmp.Compare(a, b)
	}
	return t.entity.Key.Compare(t.rows.at(a.slot()).key, t.rows.at(b.slot()).key)
}

// reorder puts a row where it now belongs in each of its collection's orders.
func (t *Table[K, F]) reorder(r *row[K, F], slot uint32) {
	if t.hasOrders {
		for _, o := range t.collections[r.collection].orders {
			o.update(r, slot)
		}
	}
}

func (t *Table[K, F]) checkUnique(r *row[K, F], u *undo[K, F]) error {
	for _, o := range t.collections[r.collection].orders {
		if o.check != nil {
			if err := o.check(r, u); err != nil {
				return err
			}
		}
	}
	return nil
}
