package model

import "slices"

// Kind says what sort of thing a Type is.
type Kind string

// The scalars. Each one's kind is its name in a model file.
const (
	Bool     Kind = "bool"
	Int8     Kind = "int8"
	Int16    Kind = "int16"
	Int32    Kind = "int32"
	Int64    Kind = "int64"
	Uint8    Kind = "uint8"
	Uint16   Kind = "uint16"
	Uint32   Kind = "uint32"
	Uint64   Kind = "uint64"
	Float32  Kind = "float32"
	Float64  Kind = "float64"
	Text     Kind = "string"
	Bytes    Kind = "bytes"
	Time     Kind = "time"
	Duration Kind = "duration"
	UUID     Kind = "uuid"
	Decimal  Kind = "decimal"
)

var scalars = []Kind{Bool, Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32, Uint64, Float32, Float64, Text, Bytes, Time, Duration, UUID, Decimal}

// The kinds of type that have a Name.
const (
	InlineKind Kind = "inline" // a String
	EnumKind   Kind = "enum"
	ValueKind  Kind = "value"
	EntityKind Kind = "entity"
)

// The kinds of type that are made of others.
const (
	OptionalKind   Kind = "optional"    // Elem
	ListKind       Kind = "list"        // Elem
	QueueKind      Kind = "queue"       // Elem
	SetKind        Kind = "set"         // Key
	MapKind        Kind = "map"         // Key and Elem; or Elem alone, an entity with a key of its own
	OrderedMapKind Kind = "ordered_map" // likewise
)

// Type is the type of a field.
type Type struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name,omitempty"`
	Key  *Type  `json:"key,omitempty"`
	Elem *Type  `json:"elem,omitempty"`
}

// String spells the type as a model file does.
func (t Type) String() string {
	switch {
	case t.Key != nil && t.Elem != nil:
		return string(t.Kind) + "<" + t.Key.String() + ", " + t.Elem.String() + ">"
	case t.Key != nil:
		return string(t.Kind) + "<" + t.Key.String() + ">"
	case t.Elem != nil:
		return string(t.Kind) + "<" + t.Elem.String() + ">"
	case t.Name != "":
		return t.Name
	}
	return string(t.Kind)
}

// IsCollection reports whether an entity's field of this type is stored item
// by item, apart from the entity's other fields.
func (t Type) IsCollection() bool {
	switch t.Kind {
	case EntityKind, ListKind, QueueKind, SetKind, MapKind, OrderedMapKind:
		return true
	}
	return false
}

// Entity returns the name of the entity that a field of this type holds, or "" if it holds no entity.
func (t Type) Entity() string {
	switch {
	case t.Kind == EntityKind:
		return t.Name
	case t.Elem != nil && t.Elem.Kind == EntityKind:
		return t.Elem.Name
	}
	return ""
}

// innermost returns what is left of t without its containers.
func (t Type) innermost() Type {
	for t.Elem != nil {
		t = *t.Elem
	}
	return t
}

// The integers, from narrow to wide.
var (
	signedKinds   = []Kind{Int8, Int16, Int32, Int64}
	unsignedKinds = []Kind{Uint8, Uint16, Uint32, Uint64}
)

func (k Kind) isMap() bool { return k == MapKind || k == OrderedMapKind }

// isSimpleKey reports whether every type of this kind can be a key.
func (k Kind) isSimpleKey() bool {
	switch k {
	case Text, InlineKind, EnumKind, UUID, Decimal, Time, Duration:
		return true
	}
	return slices.Contains(signedKinds, k) || slices.Contains(unsignedKinds, k)
}
