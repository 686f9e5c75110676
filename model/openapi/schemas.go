package openapi

import (
	"math"
	"strconv"
	"strings"

	"github.com/tandem-platform/tandem/model"
)

// A struct has two schemas, since a caller may leave fields out, and is always given them all.
// No model's name has a dot, so none is taken by these.
const (
	output = ""
	input  = ".Input"
)

// IsStructured reports whether a query's parameter of a type is written as JSON.
func IsStructured(t model.Type) bool {
	kind := t.Unwrapped().Kind
	return kind == model.ValueKind || kind == model.ListKind
}

// define returns a reference to a schema, which it makes if that is the first.
func (b *builder) define(name string, build func() *schema) *schema {
	if b.schemas[name] == nil {
		b.schemas[name] = build()
	}
	return &schema{Ref: "#/components/schemas/" + name}
}

func (b *builder) structOf(s *model.Struct, side string) *schema {
	return b.define(s.Name+side, func() *schema {
		object := &schema{Type: "object", Description: s.Doc, Properties: map[string]*schema{}}
		for _, f := range s.Fields {
			if f.Retired {
				continue
			}
			object.Properties[f.Name] = b.fieldOf(f, side)
			if side == output || f.IsNeeded() {
				object.Required = append(object.Required, f.Name)
			}
		}
		return object
	})
}

func (b *builder) fieldOf(f model.Field, side string) *schema {
	s := b.typeOf(f.Type.Unwrapped(), side)
	if side == input {
		bound(s, f)
	}
	if f.Type.Kind == model.OptionalKind {
		s = nullable(s)
	}
	if notes := describe(f, side); notes != "" {
		s.Description = strings.TrimSpace(notes + " " + s.Description)
	}
	return s
}

func describe(f model.Field, side string) string {
	if side == output || f.Rules.Default == "" {
		return f.Doc
	}
	return f.Doc + " By default, " + f.Rules.Default + "."
}

// bound adds those of a field's rules that JSON Schema can say. It counts characters and not bytes, so it has no least length.
func bound(s *schema, f model.Field) {
	finite := func(value float64, otherwise *float64) *float64 {
		if math.IsInf(value, 0) {
			return otherwise
		}
		return &value
	}
	switch lowest, highest := f.Bounds(); {
	case s.Type == "integer", s.Type == "number":
		s.Minimum = finite(lowest, s.Minimum)
		s.Maximum = finite(highest, s.Maximum)
	case s.Type == "array":
		s.MinItems = finite(lowest, nil)
		s.MaxItems = finite(highest, nil)
	case f.Type.Unwrapped().Kind == model.Text, f.Type.Unwrapped().Kind == model.InlineKind:
		s.MaxLength = finite(highest, s.MaxLength)
	}
}

func nullable(s *schema) *schema { return &schema{AnyOf: []*schema{s, {Type: "null"}}} }

func (b *builder) typeOf(t model.Type, side string) *schema {
	switch t.Kind {
	case model.OptionalKind:
		return nullable(b.typeOf(*t.Elem, side))
	case model.ListKind:
		return &schema{Type: "array", Items: b.typeOf(*t.Elem, side)}
	case model.ValueKind:
		return b.structOf(b.model.Value(t.Name), side)
	case model.EnumKind:
		return b.enumOf(b.model.Enum(t.Name), side)
	case model.InlineKind:
		return &schema{Type: "string", MaxLength: new(float64(b.model.Inline(t.Name).Max))}
	}
	if s, found := scalars[t.Kind]; found {
		return &s
	}
	return integerOf(t.Kind)
}

var scalars = map[model.Kind]schema{
	model.Bool:     {Type: "boolean"},
	model.Float32:  {Type: "number", Format: "float"},
	model.Float64:  {Type: "number", Format: "double"},
	model.Text:     {Type: "string"},
	model.Bytes:    {Type: "string", ContentEncoding: "base64"},
	model.Time:     {Type: "string", Format: "date-time"},
	model.Duration: {Type: "string", Description: "A duration, such as 1h30m or 250ms."},
	model.UUID:     {Type: "string", Format: "uuid"},
	model.Decimal:  {Type: "string", Description: "An exact number of up to 19 digits, such as 12.5."},
	model.Int64:    {Type: "integer", Format: "int64"},
	model.Uint64:   {Type: "integer", Format: "uint64", Minimum: new(0.0)},
}

// integerOf is for those of up to 32 bits.
func integerOf(kind model.Kind) *schema {
	bits, _ := strconv.Atoi(strings.TrimLeft(string(kind), "uint"))
	if kind[0] == 'u' {
		return &schema{Type: "integer", Format: "int64", Minimum: new(0.0), Maximum: new(math.Exp2(float64(bits)) - 1)}
	}
	half := math.Exp2(float64(bits - 1))
	return &schema{Type: "integer", Format: "int32", Minimum: new(-half), Maximum: new(half - 1)}
}

func (b *builder) enumOf(e *model.Enum, side string) *schema {
	names := b.define(e.Name, func() *schema {
		s := &schema{Type: "string", Description: e.Doc}
		for _, c := range e.Constants {
			if !c.Retired {
				s.Enum = append(s.Enum, c.Name)
			}
		}
		return s
	})
	if side == input {
		return names
	}
	return &schema{AnyOf: []*schema{names, {Type: "integer", Description: "A value that has no name. An unset field is 0."}}}
}

// object returns the schema of one whose first few properties are always there.
func object(required int, properties ...property) *schema {
	s := &schema{Type: "object", Properties: map[string]*schema{}}
	for i, p := range properties {
		s.Properties[p.name] = p.schema
		if i < required {
			s.Required = append(s.Required, p.name)
		}
	}
	return s
}

type property struct {
	name   string
	schema *schema
}

func plain(name, kind, description string) property {
	return property{name, &schema{Type: kind, Description: description}}
}
