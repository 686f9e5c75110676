package model

import (
	"cmp"
	"fmt"
)

// A flaw is the reason why a type cannot be used somewhere, with its repair, or
// "" if it can.

// typeFlaw judges t as a field of a value, a message or an entity.
func (c *checker) typeFlaw(t Type, owner Kind) string {
	switch {
	case owner != EntityKind || !t.IsCollection():
		return valueFlaw(t)
	case t.Kind == SetKind:
		return c.keyFlaw(*t.Key)
	case t.Entity() != "":
		return c.holdingFlaw(t, c.structs[t.Entity()])
	case t.Key != nil:
		return cmp.Or(c.keyFlaw(*t.Key), valueFlaw(*t.Elem))
	case t.Kind.isMap():
		return fmt.Sprintf("only an entity brings its own key; write %s<KEY, %s>", t.Kind, t.Elem)
	}
	return valueFlaw(*t.Elem)
}

// holdingFlaw judges t as a way to hold an entity.
func (c *checker) holdingFlaw(t Type, entity *Struct) string {
	switch {
	case entity.Name == c.schema.Root:
		return entity.Name + " is the state's root, which nothing holds; use another entity"
	case t.Key != nil:
		return fmt.Sprintf("an entity brings its own key; write %s<%s>", t.Kind, entity.Name)
	case t.Kind.isMap() && entity.Key == "":
		return fmt.Sprintf(`%s has no key; give it "key: FIELD", naming the field that tells one from another`, entity.Name)
	case !t.Kind.isMap() && entity.Key != "":
		return fmt.Sprintf("%s has a key, so it lives in a map; write map<%[1]s>, or remove its key", entity.Name)
	}
	return ""
}

// valueFlaw judges t as something that is copied and replaced whole.
func valueFlaw(t Type) string {
	switch t.Kind {
	case EntityKind:
		return fmt.Sprintf("%s is an entity, which only an entity's field or collection can hold; declare it under values", t.Name)
	case QueueKind, SetKind, MapKind, OrderedMapKind:
		return fmt.Sprintf("%s<…> can only be an entity's own field; use a list, or put it in an entity", t.Kind)
	case ListKind:
		return valueFlaw(*t.Elem)
	case OptionalKind:
		if t.Elem.Kind == OptionalKind || t.Elem.Kind == Bytes || t.Elem.IsCollection() {
			return fmt.Sprintf("%s cannot be optional; write it alone, and let empty mean absent", t.Elem)
		}
	}
	return ""
}

func (c *checker) keyFlaw(t Type) string {
	switch {
	case t.Kind == ValueKind:
		return c.valueKeyFlaw(c.structs[t.Name])
	case t.Kind == "" || t.Kind.isSimpleKey():
		return ""
	}
	return fmt.Sprintf("%s is not a key type; use a string, integer, enum, uuid, decimal, time or duration, or a value made of those", t)
}

func (c *checker) valueKeyFlaw(value *Struct) string {
	if flaw, known := c.keyFlaws[value.Name]; known {
		return flaw
	}
	c.keyFlaws[value.Name] = "" // ends a cycle, which valueNesting reports
	flaw := ""
	if len(value.Fields) == 0 {
		flaw = value.Name + " has no fields to tell one from another; add one"
	}
	for _, f := range value.Fields {
		switch {
		case flaw != "":
		case f.Retired:
			flaw = fmt.Sprintf(`%s.%s is retired, but keys and indexes compare every field; remove "retired"`, value.Name, f.Name)
		case f.Type.Kind == ValueKind:
			flaw = c.keyFlaw(f.Type)
		case f.Type.Kind != Bool && c.keyFlaw(f.Type) != "":
			flaw = fmt.Sprintf("in %s.%s, %s", value.Name, f.Name, c.keyFlaw(f.Type))
		}
	}
	c.keyFlaws[value.Name] = flaw
	return flaw
}

func (c *checker) indexFlaw(f Field, owner *Struct) string {
	t := f.Type.Unwrapped()
	switch {
	case f.Index == NoIndex:
		return ""
	case owner.Key == "":
		return fmt.Sprintf(`an index finds entities in a map, and %s is not an entity with a key; remove "index"`, owner.Name)
	case f.Name == owner.Key:
		return `it is the key, by which maps find it already; remove "index"`
	case f.Retired:
		return `it is retired; remove "index"`
	case t.Kind == Bool || t.Kind == Float32 || t.Kind == Float64:
		return ""
	case t.Kind == Bytes || t.IsCollection():
		return fmt.Sprintf("it is %s; index a key type, a bool or a float", t)
	}
	return c.keyFlaw(t)
}
