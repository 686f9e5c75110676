package engine

import (
	"fmt"
	"slices"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/transport/shard"
)

// PartitionedField is a map or a set of the root whose entries are split among
// the shards. It implements store.Ownership.
type PartitionedField struct {
	ID uint16

	shard   *Shard
	name    string
	keyType model.Type
}

// PartitionOf returns the partition of an encoded key.
func (f *PartitionedField) PartitionOf(key []byte) shard.Partition {
	return shard.OfEncoded(f.keyType.Kind, key)
}

// Owns reports whether this shard owns a key. It goes by the stored place, so
// that it is right in a backup's hooks and gauges too.
func (f *PartitionedField) Owns(key []byte) bool {
	return f.shard.state.Builtin.Owned().Has(f.PartitionOf(key))
}

// Refusal returns the error for a handler that has used another shard's key.
func (f *PartitionedField) Refusal(key []byte) error {
	place := f.shard.Place()
	owner := shard.OwnersAmong(place.Count)[f.PartitionOf(key)]
	return fmt.Errorf("%s belongs to shard %d, and this is %v; use it from a message that has that key, or skip it here unless Owns(key) is true",
		f.Describe(key), owner, place)
}

// Describe names a key and its field. It gives the key as JSON, cut short if it is long.
func (f *PartitionedField) Describe(key []byte) string {
	text, err := jsonform.New(f.shard.schema).AppendJSON(nil, f.keyType, key)
	if err != nil {
		return fmt.Sprintf("key %.100x of %s", key, f.name)
	}
	return fmt.Sprintf("key %.200s of %s", text, f.name)
}

// checkShared returns an error if the handler of a message with a key has changed a shared field.
// It has run on one shard only, so the others would lack the change, and a reshard could drop it.
func (s *Shard) checkShared(messageType uint32) error {
	if len(s.shared) == 0 || !slices.Contains(s.keyed, messageType) {
		return nil
	}
	find := func(id uint16) int { return slices.IndexFunc(s.shared, func(f model.Field) bool { return f.ID == id }) }
	id, changed := s.root.ChangedField(func(id uint16) bool { return find(id) >= 0 })
	if !changed {
		return nil
	}
	return fmt.Errorf("%s is shared by all shards, and a message with a key reaches only one; change it in a broadcast, or make it local", s.shared[find(id)].Name)
}
