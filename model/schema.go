// Package model reads a Tandem model file, which declares an app's messages, state and channels, into a
// checked [Schema]. It is for tools that work on any app, such as the code generator. An app's handlers
// use the generated code instead.
//
// [Load] reads a file, in YAML or XML, and reports its mistakes as [Problems]. [Schema.Breaks] says
// whether a new model can read the data that an old model wrote. docs/model.md describes the files.
package model

import (
	"cmp"
	"slices"
)

// DeadLetters is the channel that every app has, for the messages that its
// handlers could not process.
const DeadLetters = "dead-letters"

// Schema is a checked model, with all that it imports. Its JSON form holds all
// that gives stored data its meaning, and nothing else; journals carry it.
//
// Strings, enums, values, messages and entities share one set of names.
type Schema struct {
	Decl
	// Namespace is an XML model's, such as com.example.orders.
	Namespace string `json:"-"`

	Strings  []*String  `json:"strings,omitempty"`
	Enums    []*Enum    `json:"enums,omitempty"`
	Values   []*Struct  `json:"values,omitempty"`
	Messages []*Struct  `json:"messages,omitempty"`
	Entities []*Struct  `json:"entities,omitempty"`
	Root     string     `json:"root,omitempty"` // the entity that holds all state, if there is any
	Channels []*Channel `json:"channels,omitempty"`
}

// Decl holds the fields that are common to all declarations.
type Decl struct {
	Name string `json:"name"`
	Doc  string `json:"-"`
	Pos  Pos    `json:"-"`
	// Retired is set for a field, message, constant or channel that keeps its
	// id, so that old data stays readable, and has no code.
	Retired bool `json:"retired,omitempty"`
	// Was is the name that it had before a rename. Its derived id and its name in JSON come from that.
	Was string `json:"was,omitempty"`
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
	Number int32  `json:"number"`
	Code   string `json:"code,omitempty"` // the value of a constant in an XML enum of chars or strings
}

// Struct is a value, a message, an error or an entity.
type Struct struct {
	Decl
	ID uint32 `json:"id,omitempty"` // values have none
	// Key is the field by which maps hold an entity. One without is the root,
	// or is held by lists, queues and plain fields.
	Key string `json:"key,omitempty"`
	// ShardKey leads to the field that chooses a message's shard: see Schema.Path.
	ShardKey string  `json:"shard_key,omitempty"`
	Fields   []Field `json:"fields"`
	// Status is the HTTP status of an error, and zero for anything else. Errors are among the Schema's Messages.
	Status int `json:"status,omitempty"`
	// Version is that to which an entity's rows are migrated, or zero. Each row has its own in the field VersionField.
	Version uint16 `json:"version,omitempty"`
	// FoundBy lists, for the name of a map of the root, the messages' fields that hold its keys, such as Transfer.from.
	FoundBy map[string][]string `json:"-"`
}

// Field is one member of a Struct.
type Field struct {
	Decl
	ID    uint16 `json:"id"`
	Type  Type   `json:"type"`
	Index Index  `json:"index,omitempty"`
	// Sharding is only for the fields of the root.
	Sharding Sharding `json:"sharding,omitempty"`
	// Rules are only for the fields of messages and values.
	Rules Rules `json:"rules,omitzero"`
	// Retiring is set for an entity's field that is kept only for a migration to read.
	Retiring bool `json:"retiring,omitempty"`
	// Appendable is set for an entity's bytes that handlers add to. It changes only the generated code.
	Appendable bool `json:"-"`
}

// VersionField is the name of the field that each entity with a Version is given. No model can declare it.
const VersionField = "_version"

// Index says whether an entity can be found by a field, in each map that holds it.
type Index string

// The kinds of index.
const (
	NoIndex     Index = ""
	PlainIndex  Index = "plain"
	UniqueIndex Index = "unique"
)

// Channel is a named stream of messages.
type Channel struct {
	Decl
	ID       uint32   `json:"id"`
	Model    string   `json:"model"` // the one that declares it, which may be an import
	Messages []string `json:"messages"`
	// Replies names the answer to each of Messages that has one.
	Replies map[string]string `json:"replies,omitempty"`
	// Broadcast sends those of its messages that have no key to every shard.
	Broadcast bool `json:"broadcast,omitempty"`
	// Keep, unless it is zero, is how many of the latest unread messages the channel keeps.
	Keep uint32 `json:"keep,omitempty"`
	// Direction is as it was declared: see Schema.DirectionOf.
	Direction Direction `json:"direction,omitempty"`
	// From names the model of the only app that sends on the channel, if there is one.
	From string `json:"from,omitempty"`
}

// IsRetired returns Retired, for code that is generic over declarations.
func (d Decl) IsRetired() bool { return d.Retired }

// FirstName returns the name that the declaration had before any rename.
func (d Decl) FirstName() string { return cmp.Or(d.Was, d.Name) }

func (d Decl) declName() string { return d.Name }

// find returns the first item that matches, or the zero value.
func find[T any](items []T, matches func(T) bool) (found T) {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return found
}

type hasName interface{ declName() string }

// named returns the declaration called name, or the zero value.
func named[D hasName](decls []D, name string) D {
	return find(decls, func(d D) bool { return d.declName() == name })
}

func namesOf[D hasName](decls []D) (names []string) {
	for _, d := range decls {
		names = append(names, d.declName())
	}
	return names
}

func (s *Schema) structs() []*Struct { return slices.Concat(s.Values, s.Messages, s.Entities) }

// Inline returns the bounded string called name, or nil.
func (s *Schema) Inline(name string) *String { return named(s.Strings, name) }

// Enum returns the enum called name, or nil.
func (s *Schema) Enum(name string) *Enum { return named(s.Enums, name) }

// Value returns the value type called name, or nil.
func (s *Schema) Value(name string) *Struct { return named(s.Values, name) }

// Message returns the message called name, or nil.
func (s *Schema) Message(name string) *Struct { return named(s.Messages, name) }

// MessageWithID returns the message that has an id, or nil.
func (s *Schema) MessageWithID(id uint32) *Struct { return withID(s.Messages, id) }

// EntityWithID returns the entity that has an id, or nil.
func (s *Schema) EntityWithID(id uint32) *Struct { return withID(s.Entities, id) }

func withID(structs []*Struct, id uint32) *Struct {
	return find(structs, func(s *Struct) bool { return s.ID == id })
}

// Entity returns the entity called name, or nil.
func (s *Schema) Entity(name string) *Struct { return named(s.Entities, name) }

// Channel returns the channel called name, or nil.
func (s *Schema) Channel(name string) *Channel { return named(s.Channels, name) }

// KeyField returns the entity's key, or the zero Field.
func (s *Struct) KeyField() Field { return named(s.Fields, s.Key) }

// FieldWithID returns the field that has an id, or the zero Field.
func (s *Struct) FieldWithID(id uint16) Field {
	return find(s.Fields, func(f Field) bool { return f.ID == id })
}
