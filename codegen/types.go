package codegen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/model"
)

// modelView is what the model's template sees. Its methods spell out, for any
// type, the Go that declares, writes, reads, compares and copies a value of it.
type modelView struct {
	*model.Schema
	Package string
	Source  string
}

// GoType returns the type that users see.
func (v modelView) GoType(t model.Type) string {
	switch t.Kind {
	case model.Time:
		return "time.Time"
	case model.ListKind:
		return "[]" + v.GoType(*t.Elem)
	case model.InlineKind, model.EnumKind, model.ValueKind:
		return exported(t.Name)
	}
	return string(t.Kind)
}

// Zero returns the type's zero value.
func (v modelView) Zero(t model.Type) string {
	switch t.Kind {
	case model.Bool:
		return "false"
	case model.Text:
		return `""`
	case model.ListKind:
		return "nil"
	case model.Time, model.InlineKind, model.ValueKind:
		return "(" + v.GoType(t) + "{})"
	}
	return "0"
}

// Differs returns the condition that a and b are not the same.
func (v modelView) Differs(t model.Type, a, b string) string {
	switch t.Kind {
	case model.Float32, model.Float64:
		return fmt.Sprintf("!glue.SameFloat(%s, %s)", a, b)
	case model.Time:
		return fmt.Sprintf("!%s.Equal(%s)", a, b)
	case model.ListKind:
		return fmt.Sprintf("!glue.SameSlice(%s, %s)", a, b)
	case model.ValueKind:
		return fmt.Sprintf("%s.differs(&%s)", a, b)
	}
	return a + " != " + b
}

// IsSet returns the condition that x is not zero.
func (v modelView) IsSet(t model.Type, x string) string {
	switch t.Kind {
	case model.Bool:
		return x
	case model.Time:
		return "!" + x + ".IsZero()"
	case model.ListKind:
		return "len(" + x + ") > 0"
	case model.InlineKind:
		return x + ".length > 0"
	case model.ValueKind:
		return fmt.Sprintf("%s.differs(&%s{})", x, v.GoType(t))
	}
	return v.Differs(t, x, v.Zero(t))
}

func bits(kind model.Kind) string { return strings.TrimLeft(string(kind), "uint") }

func convert(to, from, x string) string {
	if to == from {
		return x
	}
	return to + "(" + x + ")"
}

// index returns a loop variable that x does not use.
func index(x string) string {
	if depth := strings.Count(x, "["); depth > 0 {
		return fmt.Sprintf("i%d", depth+1)
	}
	return "i"
}

// Append returns statements that set b to the buffer "to" with x appended.
func (v modelView) Append(t model.Type, to, x string) string {
	call := func(function, argument string) string {
		return fmt.Sprintf("b = wire.Append%s(%s, %s)", function, to, argument)
	}
	switch t.Kind {
	case model.Int8, model.Int16, model.Int32, model.Int64, model.EnumKind:
		return call("Int", convert("int64", string(t.Kind), x))
	case model.Uint8, model.Uint16, model.Uint32, model.Uint64:
		return call("Uint", convert("uint64", string(t.Kind), x))
	case model.InlineKind:
		return call("String", fmt.Sprintf("%s.bytes[:%[1]s.length]", x))
	case model.ValueKind:
		return fmt.Sprintf("b = %s.appendTo(%s)", x, to)
	case model.ListKind:
		i := index(x)
		return fmt.Sprintf("%s\nfor %s := range %s {\n%s\n}", call("Array", "len("+x+")"), i, x, v.Append(*t.Elem, "b", x+"["+i+"]"))
	}
	return call(exported(string(t.Kind)), x)
}

// Read returns statements that read x from the reader "from", reusing its memory.
func (v modelView) Read(t model.Type, from, x string) string {
	switch t.Kind {
	case model.Int8, model.Int16, model.Int32, model.Int64:
		return x + " = " + convert(string(t.Kind), "int64", from+".Int("+bits(t.Kind)+")")
	case model.Uint8, model.Uint16, model.Uint32, model.Uint64:
		return x + " = " + convert(string(t.Kind), "uint64", from+".Uint("+bits(t.Kind)+")")
	case model.EnumKind:
		return fmt.Sprintf("%s = %s(%s.Int(32))", x, v.GoType(t), from)
	case model.Text:
		return fmt.Sprintf("%s = %s.Text()", x, from)
	case model.InlineKind:
		return fmt.Sprintf("%s.length = %s.Inline(%[1]s.bytes[:])", x, from)
	case model.ValueKind:
		return fmt.Sprintf("%s.read(%s)", x, from)
	case model.ListKind:
		i := index(x)
		return fmt.Sprintf("%s = wire.List(%s, %[1]s)\nfor %[3]s := range %[1]s {\n%[4]s\n}", x, from, i, v.Read(*t.Elem, "r", x+"["+i+"]"))
	}
	return fmt.Sprintf("%s = %s.%s()", x, from, exported(string(t.Kind)))
}

// contains reports whether a value of type t has one of some kinds in it.
func (v modelView) contains(t model.Type, kind model.Kind, seen map[string]bool) bool {
	switch {
	case t.Kind == kind:
		return true
	case t.Kind == model.ListKind:
		return v.contains(*t.Elem, kind, seen)
	case t.Kind != model.ValueKind || seen[t.Name]:
		return false
	}
	seen[t.Name] = true
	return slices.ContainsFunc(v.Value(t.Name).Fields, func(f model.Field) bool { return v.contains(f.Type, kind, seen) })
}

// HasLists reports whether copying a value would share memory.
func (v modelView) HasLists(t model.Type) bool {
	return v.contains(t, model.ListKind, map[string]bool{})
}

// NeedsClone reports whether a value must be cloned on its way into the state:
// so that the caller keeps no way to change it, and so that it is as the backup's.
func (v modelView) NeedsClone(t model.Type) bool {
	return v.HasLists(t) || v.contains(t, model.Time, map[string]bool{})
}

// Clone returns a deep copy of x.
func (v modelView) Clone(t model.Type, x string) string {
	switch {
	case !v.NeedsClone(t):
		return x
	case t.Kind == model.Time:
		return "glue.Normal(" + x + ")"
	case t.Kind == model.ValueKind:
		return x + ".clone()"
	case v.NeedsClone(*t.Elem):
		return fmt.Sprintf("glue.CloneEach(%s, %s)", x, v.Cloner(*t.Elem))
	}
	return "slices.Clone(" + x + ")"
}

// Cloner returns a function that makes a deep copy, or nil if none is needed.
func (v modelView) Cloner(t model.Type) string {
	switch {
	case !v.NeedsClone(t):
		return "nil"
	case t.Kind == model.Time:
		return "glue.Normal"
	case t.Kind == model.ValueKind:
		return v.GoType(t) + ".clone"
	}
	return fmt.Sprintf("func(v %s) %[1]s { return %s }", v.GoType(t), v.Clone(t, "v"))
}

// TypeOfValue returns the type that names a value.
func (v modelView) TypeOfValue(s *model.Struct) model.Type {
	return model.Type{Kind: model.ValueKind, Name: s.Name}
}

// Stored returns the fields that an entity's row holds.
func (v modelView) Stored(entity *model.Struct) []model.Field {
	return slices.DeleteFunc(slices.Clone(entity.Fields), func(f model.Field) bool {
		return f.Name == entity.Key || f.Type.Kind == model.MapKind
	})
}

// Maps returns an entity's map fields.
func (v modelView) Maps(entity *model.Struct) []model.Field {
	return slices.DeleteFunc(slices.Clone(entity.Fields), func(f model.Field) bool { return f.Type.Kind != model.MapKind })
}

// InAMap reports whether an entity's table is joined to any other.
func (v modelView) InAMap(entity *model.Struct) bool {
	return slices.ContainsFunc(v.Entities, func(owner *model.Struct) bool {
		return slices.ContainsFunc(v.Maps(owner), func(f model.Field) bool { return owner == entity || f.Type.Name == entity.Name })
	})
}

// KeyType returns the Go type of an entity's key.
func (v modelView) KeyType(entity *model.Struct) string {
	if entity.Key == "" {
		return "glue.NoKey"
	}
	return v.GoType(entity.KeyField().Type)
}

// TypeArguments returns those of the generic types that hold an entity.
func (v modelView) TypeArguments(entity *model.Struct) string {
	return v.KeyType(entity) + ", " + private(entity.Name, "fieldsOf")
}
