package codegen

import (
	"fmt"
	"slices"

	"github.com/tandem-platform/tandem/model"
)

// Stored returns the fields that an entity's row holds.
func (v modelView) Stored(entity *model.Struct) []fieldView {
	return slices.DeleteFunc(v.Fields(entity), func(f fieldView) bool { return f.Name == entity.Key || f.Type.IsCollection() })
}

// KeyOf returns an entity's key, or nil.
func (v modelView) KeyOf(entity *model.Struct) *fieldView {
	if entity.Key == "" {
		return nil
	}
	return &fieldView{entity.KeyField(), v.names.members[within{entity.Name, entity.Key}]}
}

// HasPosition reports whether an entity may be in a list or a queue.
func (v modelView) HasPosition(entity *model.Struct) bool {
	return entity.Key == "" && entity.Name != v.Root
}

// KeyType returns the Go type of an entity's key.
func (v modelView) KeyType(entity *model.Struct) string {
	if entity.Key == "" {
		return "glue.NoKey"
	}
	return v.GoType(entity.KeyField().Type)
}

// TypeArguments returns an entity's key type and row type, as arguments for glue's generic types.
func (v modelView) TypeArguments(entity *model.Struct) string {
	return v.KeyType(entity) + ", fieldsOf" + v.GoName(entity.Name)
}

// IsJoined reports whether an entity holds a collection, or is in one.
func (v modelView) IsJoined(entity *model.Struct) bool {
	return slices.ContainsFunc(v.Entities, func(owner *model.Struct) bool {
		return slices.ContainsFunc(owner.Fields, func(f model.Field) bool {
			return f.Type.IsCollection() && (owner == entity || f.Type.Entity() == entity.Name)
		})
	})
}

// collectionView is a field that is stored item by item.
type collectionView struct {
	fieldView
	Held    *model.Struct // nil if it holds values
	K, V    string        // the Go types of its keys and items
	Handle  string        // an expression for the store's handle to it
	Public  string        // its type in package state
	Map     string        // if it is ordered, the type that Public embeds, without arguments
	Shape   string        // the call that completes its declaration
	Indexes []indexView
}

// indexView is an indexed field of the entities in a map.
type indexView struct {
	fieldView
	Accessor string
	Of       model.Type // the field's type, without any optional around it
	Value    string     // Go that gives the field's value and presence, from a row called f
}

// Collections returns an entity's collection fields. It includes the retired ones, whose stored items must still load.
func (v modelView) Collections(entity *model.Struct) (all []collectionView) {
	for _, f := range entity.Fields {
		if !f.Type.IsCollection() {
			continue
		}
		c := collectionView{fieldView: fieldView{f, v.names.members[within{entity.Name, f.Name}]}, Held: v.Entity(f.Type.Entity()), K: "glue.NoKey", V: "struct{}"}
		if f.Type.Key != nil {
			c.K = v.GoType(*f.Type.Key)
		}
		if c.Held != nil {
			c.K, c.V = v.KeyType(c.Held), v.GoName(c.Held.Name)
		} else if f.Type.Elem != nil {
			c.V = v.GoType(*f.Type.Elem)
		}
		c.Handle = fmt.Sprintf("glue.Collection[%s, %s](e.ref, %d)", c.K, c.V, len(all))
		c.classify()
		for _, indexed := range indexesOf(v.Schema, f) {
			c.Indexes = append(c.Indexes, v.indexView(c.Held, indexed, v.names.members[within{entity.Name, f.Name + "." + indexed.Name}]))
		}
		all = append(all, c)
	}
	return all
}

func (c *collectionView) classify() {
	of := ""
	if c.Held != nil {
		of = "Entity"
	}
	switch c.Type.Kind {
	case model.EntityKind:
		c.Public = fmt.Sprintf("state.Child[%s]", c.V)
	case model.SetKind:
		c.Public = fmt.Sprintf("state.Set[%s]", c.K)
	case model.ListKind:
		c.Public, c.Shape = fmt.Sprintf("state.%sList[%s]", of, c.V), ".AsList()"
	case model.QueueKind:
		c.Public, c.Shape = fmt.Sprintf("state.%sQueue[%s]", of, c.V), ".AsQueue()"
	case model.OrderedMapKind:
		c.Public, c.Shape = fmt.Sprintf("state.Ordered%sMap[%s, %s]", of, c.K, c.V), ".AsOrderedMap()"
		c.Map = of + "Map"
	default:
		c.Public = fmt.Sprintf("state.%sMap[%s, %s]", of, c.K, c.V)
	}
}

func (v modelView) indexView(held *model.Struct, f model.Field, accessor string) indexView {
	x := indexView{fieldView: fieldView{f, v.names.members[within{held.Name, f.Name}]}, Accessor: accessor, Of: f.Type}
	switch f.Type.Kind {
	case model.OptionalKind:
		x.Of, x.Value = *f.Type.Elem, "f."+x.Go+".Get()"
	case model.Time:
		x.Value = "f." + x.Go + ".Time(), true"
	default:
		x.Value = "f." + x.Go + ", true"
	}
	return x
}
