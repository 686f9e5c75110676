package store

// Ownership says which keys of a partitioned collection belong to this shard. Keys are given as MessagePack.
type Ownership interface {
	Owns(key []byte) bool
	// Refusal returns the error for a handler that has used a key of another shard.
	Refusal(key []byte) error
}

// confinement keeps a handler to its shard's keys.
type confinement struct {
	enforced  bool
	violation error  // the handler's first
	key       []byte // scratch
}

// Partition declares that one of the root's maps or sets is split among shards.
func (r Root) Partition(fieldID uint16, ownership Ownership) {
	*fieldOf(r.table, fieldID).ownership = ownership
}

// Confine makes each use of another shard's key panic, until EndConfinement.
func (s *Store) Confine() { s.confinement.enforced = true }

// EndConfinement returns the error for the first use of another shard's key since
// Confine, if there was one. A handler cannot hide it by recovering from the panic.
func (s *Store) EndConfinement() error {
	violation := s.confinement.violation
	s.confinement.enforced = false
	s.confinement.violation = nil
	return violation
}

// Owns reports whether a key belongs to this shard. In a collection that is not partitioned, all do.
func (h Handle[K, V]) Owns(key K) bool {
	h.check()
	h.view.sought = key
	return h.view.ownership == nil || h.view.ownership.Owns(h.view.encodeSought())
}

// DeleteMisplaced deletes a row whose key belongs to another shard. It reports whether there was one.
func (h Handle[K, V]) DeleteMisplaced(key K) bool {
	return !h.Owns(key) && h.deleteFound(h.view.rows.find(h.holder.owner, &h.view.sought))
}

// encodeSought returns the key that is being looked up, in scratch space.
func (v *view[K, V]) encodeSought() []byte {
	c := &v.store.confinement
	c.key = v.key.Append(c.key[:0], &v.sought)
	return c.key
}

// requireOwned panics if the key that is being looked up belongs to another shard.
func (v *view[K, V]) requireOwned() {
	key := v.encodeSought()
	if v.ownership.Owns(key) {
		return
	}
	c := &v.store.confinement
	if c.violation == nil {
		c.violation = v.ownership.Refusal(key)
	}
	panic(c.violation)
}
