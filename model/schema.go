// Package model reads model files into a checked schema, and compares schemas.
//
// The file format is described in docs/model.md.
package model

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Schema is a checked model. Its JSON form holds all that gives stored data
// its meaning, and nothing else; journals carry it.
type Schema struct {
	Decl
	Strings  []*String  `json:"strings,omitempty"`
	Enums    []*Enum    `json:"enums,omitempty"`
	Values   []*Struct  `json:"values,omitempty"`
	Messages []*Struct  `json:"messages,omitempty"`
	Entities []*Struct  `json:"entities,omitempty"`
	Root     string     `json:"root,omitempty"` // the entity that holds all state, if there is any
	Channels []*Channel `json:"channels,omitempty"`
}

// Decl is what every declaration has.
type Decl struct {
	Name string `json:"name"`
	Doc  string `json:"-"`
	Pos  Pos    `json:"-"`
}

// String is a string type with a limit, which lets it be stored inline.
type String struct {
	Decl
	Max int `json:"max"` // bytes
}

// Enum is a set of named numbers.
type Enum struct {
	Decl
	Constants []Constant `json:"constants"`
}

// Constant is one member of an Enum.
type Constant struct {
	Decl
	Number int32 `json:"number"`
}

// Struct is a value, a message or an entity.
type Struct struct {
	Decl
	ID     uint16  `json:"id,omitempty"`  // values have none
	Key    string  `json:"key,omitempty"` // the field by which maps hold an entity
	Fields []Field `json:"fields"`
}

// Field is one member of a Struct.
type Field struct {
	Decl
	ID   uint16 `json:"id"`
	Type Type   `json:"type"`
}

// Channel is a named stream of messages.
type Channel struct {
	Decl
	ID       uint16   `json:"id"`
	Messages []string `json:"messages"`
}

// Kind says what sort of thing a Type is.
type Kind string

// The kinds of type. Each scalar's kind is its name in a model file.
const (
	Bool    Kind = "bool"
	Int8    Kind = "int8"
	Int16   Kind = "int16"
	Int32   Kind = "int32"
	Int64   Kind = "int64"
	Uint8   Kind = "uint8"
	Uint16  Kind = "uint16"
	Uint32  Kind = "uint32"
	Uint64  Kind = "uint64"
	Float32 Kind = "float32"
	Float64 Kind = "float64"
	Text    Kind = "string"
	Time    Kind = "time"

	InlineKind Kind = "inline" // a String
	EnumKind   Kind = "enum"
	ValueKind  Kind = "value"
	ListKind   Kind = "list"
	MapKind    Kind = "map"
)

var scalars = []Kind{Bool, Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32, Uint64, Float32, Float64, Text, Time}

// Type is the type of a field.
type Type struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name,omitempty"` // the string, enum or value; for a map, its entity
	Elem *Type  `json:"elem,omitempty"` // for a list
}

// String spells the type as a model file does.
func (t Type) String() string {
	switch {
	case t.Elem != nil:
		return "list<" + t.Elem.String() + ">"
	case t.Kind == MapKind:
		return "map<" + t.Name + ">"
	case t.Name != "":
		return t.Name
	}
	return string(t.Kind)
}

// innermost returns the type that remains when lists are taken off.
func (t Type) innermost() Type {
	for t.Elem != nil {
		t = *t.Elem
	}
	return t
}

func (d Decl) declName() string { return d.Name }

// named returns the declaration called name, or the zero value.
func named[D interface{ declName() string }](decls []D, name string) (found D) {
	if i := slices.IndexFunc(decls, func(d D) bool { return d.declName() == name }); i >= 0 {
		return decls[i]
	}
	return found
}

// Value returns the value type called name, or nil.
func (s *Schema) Value(name string) *Struct { return named(s.Values, name) }

// Message returns the message called name, or nil.
func (s *Schema) Message(name string) *Struct { return named(s.Messages, name) }

// Entity returns the entity called name, or nil.
func (s *Schema) Entity(name string) *Struct { return named(s.Entities, name) }

// Channel returns the channel called name, or nil.
func (s *Schema) Channel(name string) *Channel { return named(s.Channels, name) }

// KeyField returns the entity's key. The root's is the zero Field.
func (s *Struct) KeyField() Field { return named(s.Fields, s.Key) }

const storedVersion = 1

type stored struct {
	Version int `json:"version"`
	*Schema
}

// Encode returns the form in which a schema is stored.
func (s *Schema) Encode() string {
	text, err := json.Marshal(stored{storedVersion, s})
	if err != nil {
		panic(err) // a Schema holds only strings and integers
	}
	return string(text)
}

// Decode is the reverse of Encode.
func Decode(text string) (*Schema, error) {
	s := stored{Schema: new(Schema)}
	if err := json.Unmarshal([]byte(text), &s); err != nil {
		return nil, fmt.Errorf("stored model: %w", err)
	}
	if s.Version != storedVersion {
		return nil, fmt.Errorf("stored model has format version %d; this program reads version %d", s.Version, storedVersion)
	}
	if slices.Contains(s.Strings, nil) || slices.Contains(s.Enums, nil) || slices.Contains(s.Channels, nil) ||
		slices.Contains(slices.Concat(s.Values, s.Messages, s.Entities), nil) {
		return nil, fmt.Errorf("stored model %q has an empty declaration", s.Name)
	}
	return s.Schema, nil
}
