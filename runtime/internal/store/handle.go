package store

// Handle is one entity's collection. Package state gives each kind its own
// type, with only the methods that suit it.
type Handle[K comparable, V any] struct {
	holder holder
	view   *view[K, V]
}

// HandleOf returns an entity's collection, counting them in the order in which they were added.
func HandleOf[K comparable, V any, OK comparable, OF any](owner Ref[OK, OF], number int) Handle[K, V] {
	return Handle[K, V]{owner.holder(), owner.table.owned[number].view.(*view[K, V])}
}

func (h Handle[K, V]) check() {
	if h.view == nil {
		panic(staleHandle{})
	}
	h.holder.check(h.view.store)
}

// seek begins every use of a key, so this is where a handler is kept to its shard's keys.
func (h Handle[K, V]) seek(key *K) *K {
	h.check()
	h.view.sought = *key
	if h.view.key.Clone != nil {
		h.view.sought = h.view.key.Clone(*key)
	}
	if h.view.store.confinement.enforced && h.view.ownership != nil {
		h.view.requireOwned()
	}
	return &h.view.sought
}

func (h Handle[K, V]) find(key *K) link {
	sought := h.seek(key)
	return h.view.rows.find(h.holder.owner, sought)
}

func (h Handle[K, V]) findOrAdd(key *K) (slot uint32, added bool) {
	sought := h.seek(key)
	return h.view.rows.findOrAdd(h.holder.owner, sought)
}

// Len returns how many rows there are.
func (h Handle[K, V]) Len() int {
	h.check()
	return h.view.rows.count(h.holder.owner)
}

// Get returns what has a key, if anything does.
func (h Handle[K, V]) Get(key K) (v V, found bool) {
	if at := h.find(&key); at != 0 {
		return h.view.value(at.slot()), true
	}
	return v, false
}

// GetOrAdd returns what has a key, and whether it had to be added.
func (h Handle[K, V]) GetOrAdd(key K) (v V, added bool) {
	slot, added := h.findOrAdd(&key)
	return h.view.value(slot), added
}

// Put sets a key's value.
func (h Handle[K, V]) Put(key K, v V) {
	slot, _ := h.findOrAdd(&key)
	h.view.put(slot, v)
}

// Replace sets the value of a key that is there, and reports whether it is. It does not store key.
func (h Handle[K, V]) Replace(key K, v V) bool {
	at := h.find(&key)
	if at != 0 {
		h.view.put(at.slot(), v)
	}
	return at != 0
}

// Delete deletes the row with a key, and all that it holds. It reports whether there was one.
func (h Handle[K, V]) Delete(key K) bool { return h.deleteFound(h.find(&key)) }

func (h Handle[K, V]) deleteFound(at link) bool {
	if at != 0 {
		h.view.rows.delete(at.slot())
	}
	return at != 0
}

// Clear deletes every row.
func (h Handle[K, V]) Clear() {
	h.check()
	for at := h.view.rows.next(h.holder.owner, 0); at != 0; at = h.view.rows.next(h.holder.owner, at) {
		h.view.rows.delete(at.slot())
	}
}

// Each visits the rows of a map or a set: in order, if it has one.
func (h Handle[K, V]) Each(visit func(K, V) bool) {
	h.check()
	if h.view.byKey != nil {
		h.ByKey().Each(false, visit)
		return
	}
	rows, owner := h.view.rows, h.holder.owner
	for at := rows.next(owner, 0); at != 0 && visit(rows.key(at.slot()), h.view.value(at.slot())); {
		at = rows.next(owner, at)
	}
}

// ByKey returns the order of an ordered map.
func (h Handle[K, V]) ByKey() Sorted[K, V] { return Sorted[K, V]{h.holder, h.view.byKey} }

// IndexOf returns one of a map's indexes, counting them in the order in which they were added.
func IndexOf[I any, K comparable, V any](h Handle[K, V], number int) Sorted[I, V] {
	if h.view.checkIndexes != nil {
		h.view.checkIndexes()
	}
	return Sorted[I, V]{h.holder, h.view.indexes[number].(*sortedView[I, V])}
}
