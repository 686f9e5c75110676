package engine

import (
	"fmt"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport/shard"
)

// partitionedField is a map or a set of the root whose entries are split among
// the shards. It implements store.Ownership.
type partitionedField struct {
	engine  *Engine
	id      uint16
	name    string
	keyType model.Type
}

// declarePartitions tells the store which of its collections are partitioned.
func (e *Engine) declarePartitions() {
	for _, f := range e.rootFields(model.Partitioned) {
		field := &partitionedField{engine: e, id: f.ID, name: f.Name, keyType: e.schema.KeyType(f.Type)}
		e.partitioned = append(e.partitioned, field)
		e.root().Partition(f.ID, field)
	}
}

func (f *partitionedField) partitionOf(key []byte) shard.Partition {
	return shard.OfEncoded(f.keyType.Kind, key)
}

// Owns goes by the stored place, so that it is right in a backup's hooks and gauges too.
func (f *partitionedField) Owns(key []byte) bool {
	return f.engine.binding.State.Builtin.Owned().Has(f.partitionOf(key))
}

func (f *partitionedField) Refusal(key []byte) error {
	place := f.engine.place.Place
	owner := shard.OwnersAmong(place.Count)[f.partitionOf(key)]
	return fmt.Errorf("key %s of %s belongs to shard %d, and this is %v; use it from a message that has that key, or skip it here unless Owns(key) is true",
		f.keyText(key), f.name, owner, place)
}

// keyText returns a key as JSON, cut short if it is long.
func (f *partitionedField) keyText(key []byte) string {
	text, err := jsonform.New(f.engine.schema).AppendJSON(nil, f.keyType, key)
	if err != nil {
		return fmt.Sprintf("%.100x", key)
	}
	return fmt.Sprintf("%.200s", text)
}

// runConfined runs a handler, which fails if it uses a key of another shard.
func (e *Engine) runConfined(handler *txn.Handler, payload []byte) error {
	store := &e.binding.State.Store
	store.Confine()
	err := e.run(handler, payload)
	violation := store.EndConfinement()
	if violation != nil {
		return violation
	}
	return err
}
