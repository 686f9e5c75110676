// Package jsonform converts the values of a model's types between JSON and MessagePack, which is how
// Tandem encodes them. It works from the model's schema, with no generated code, so a tool can use it
// on any app:
//
//	codec := jsonform.New(schema)
//	payload, err := codec.FromJSON(jsonform.Message("Order"), text)
//
// docs/http.md describes the JSON.
package jsonform

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/tandem-platform/tandem/model"
)

const (
	// maxDepth is the limit on objects and arrays inside one another. It is
	// above what a checked model allows, but a stored one may have been damaged.
	maxDepth = 300
	// maxJSONBytes is the limit on one value's JSON. Zero fields take no room
	// in MessagePack, so the size of that bounds nothing.
	maxJSONBytes = 64 << 20
)

var (
	errTooDeep  = fmt.Errorf("objects and arrays are nested over %d deep", maxDepth)
	errTooLarge = fmt.Errorf("the JSON would be over %d MiB", maxJSONBytes>>20)
)

// Codec converts the values of one schema. It is safe for concurrent use.
type Codec struct {
	structs map[string]*structForm
	enums   map[string]*enumForm
	inlines map[string]*model.String
}

// structForm is a message or a value.
type structForm struct {
	name    string
	fields  []model.Field // those not retired, as declared
	names   names         // of fields
	byID    map[uint16]int
	retired names
}

// New returns the codec of a schema.
func New(schema *model.Schema) *Codec {
	c := &Codec{structs: map[string]*structForm{}, enums: map[string]*enumForm{}, inlines: map[string]*model.String{}}
	for _, s := range slices.Concat(schema.Values, schema.Messages) {
		c.structs[s.Name] = newStructForm(s)
	}
	for _, e := range schema.Enums {
		c.enums[e.Name] = newEnumForm(e)
	}
	for _, s := range schema.Strings {
		c.inlines[s.Name] = s
	}
	return c
}

func newStructForm(s *model.Struct) *structForm {
	form := &structForm{name: s.Name, byID: map[uint16]int{}}
	for _, f := range s.Fields {
		if f.Retired {
			form.retired.add(f.Decl)
			continue
		}
		form.byID[f.ID] = len(form.fields)
		form.fields = append(form.fields, f)
		form.names.add(f.Decl)
	}
	return form
}

// Message returns the type of the message called name.
func Message(name string) model.Type { return model.Type{Kind: model.ValueKind, Name: name} }

// FromJSON reads text as the JSON of a value of type t, and returns the value's MessagePack encoding.
// JSON texts that mean the same give the same bytes, which are the bytes that generated code would
// write.
func (c *Codec) FromJSON(t model.Type, text []byte) ([]byte, error) {
	in, err := parse(bytes.TrimPrefix(text, []byte("\ufeff")))
	if err != nil {
		return nil, err
	}
	room := make([]byte, 2*len(text)) // which is enough for all but odd values
	p := packer{Codec: c, out: room[:0:len(text)], scratch: room[len(text):len(text)]}
	if err := p.value(t, in, 0); err != nil {
		return nil, err
	}
	return p.out, nil
}

// AppendJSON decodes payload as a value of type t, and appends its JSON, on one line, to b. On an error
// it returns b unchanged.
func (c *Codec) AppendJSON(b []byte, t model.Type, payload []byte) ([]byte, error) {
	p := printer{Codec: c, out: b, limit: len(b) + maxJSONBytes}
	if err := p.whole(t, payload, 0); err != nil {
		return b, err
	}
	return p.out, nil
}

// check refuses a type that is not one value in MessagePack, or that names
// something which the schema lacks.
func (c *Codec) check(t model.Type, depth int) error {
	known := true
	switch t.Kind {
	case model.ValueKind:
		known = c.structs[t.Name] != nil
	case model.EnumKind:
		known = c.enums[t.Name] != nil
	case model.InlineKind:
		known = c.inlines[t.Name] != nil
	case model.ListKind, model.OptionalKind:
		known = t.Elem != nil
	default:
		if t.IsCollection() {
			return fmt.Errorf("%v is stored item by item, and has no JSON form", t)
		}
	}
	if !known {
		return unknownType(t)
	} else if depth >= maxDepth && (t.Kind == model.ValueKind || t.Kind == model.ListKind) {
		return errTooDeep
	}
	return nil
}

func unknownType(t model.Type) error { return fmt.Errorf("the model has no type %v", t) }
