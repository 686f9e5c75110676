package oracle

import (
	"maps"
	"reflect"
	"slices"

	"github.com/tandem-platform/tandem/model"
)

// entity is an entity of the model, in plain Go. A field that has never been set is missing.
type entity struct {
	fields      map[string]reflect.Value
	collections map[string][]item
}

// item is a member of any kind of collection. Items with keys are kept in order of key.
type item struct {
	key, value reflect.Value
	entity     *entity
}

func newEntity() *entity { return &entity{map[string]reflect.Value{}, map[string][]item{}} }

func (e *entity) clone() *entity {
	if e == nil {
		return nil
	}
	clone := &entity{maps.Clone(e.fields), map[string][]item{}}
	for name, items := range e.collections {
		for _, it := range items {
			clone.collections[name] = append(clone.collections[name], item{it.key, it.value, it.entity.clone()})
		}
	}
	return clone
}

func search(items []item, key reflect.Value) (int, bool) {
	return slices.BinarySearchFunc(items, key, func(it item, key reflect.Value) int { return compare(it.key, key) })
}

// indexed returns the entities that have a field, each keyed by that field, as an index orders them.
func indexed(items []item, f model.Field) (sorted []item) {
	for _, it := range items {
		value := it.entity.fields[f.Name]
		if f.Type.Kind != model.OptionalKind {
			sorted = append(sorted, item{value, it.key, it.entity})
		} else if value.FieldByName("Present").Bool() {
			sorted = append(sorted, item{value.FieldByName("Value"), it.key, it.entity})
		}
	}
	slices.SortStableFunc(sorted, func(a, b item) int { return compare(a.key, b.key) })
	return sorted
}

// hasRepeat reports whether any unique index under an entity has a value twice.
func (e *entity) hasRepeat(schema *model.Schema, declared *model.Struct) bool {
	for _, f := range declared.Fields {
		held, items := schema.Entity(f.Type.Entity()), e.collections[f.Name]
		if held == nil {
			continue
		}
		for _, index := range held.Fields {
			if index.Index != model.UniqueIndex {
				continue
			}
			sorted := indexed(items, index)
			if len(slices.CompactFunc(slices.Clone(sorted), func(a, b item) bool { return compare(a.key, b.key) == 0 })) < len(sorted) {
				return true
			}
		}
		if slices.ContainsFunc(items, func(it item) bool { return it.entity.hasRepeat(schema, held) }) {
			return true
		}
	}
	return false
}
