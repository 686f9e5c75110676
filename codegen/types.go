package codegen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/model"
)

// These methods spell out, for any type but a collection, the Go that
// declares, compares and copies a value of it.

// GoType returns the type that users see.
func (v modelView) GoType(t model.Type) string {
	switch t.Kind {
	case model.Time, model.Duration:
		return "time." + exported(string(t.Kind))
	case model.UUID, model.Decimal:
		return string(t.Kind) + "." + exported(string(t.Kind))
	case model.Bytes:
		return "[]byte"
	case model.ListKind:
		return "[]" + v.GoType(*t.Elem)
	case model.OptionalKind:
		return "state.Optional[" + v.GoType(*t.Elem) + "]"
	case model.InlineKind, model.EnumKind, model.ValueKind:
		return v.GoName(t.Name)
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
	case model.ListKind, model.Bytes:
		return "nil"
	case model.Time, model.UUID, model.Decimal, model.InlineKind, model.ValueKind, model.OptionalKind:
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
	case model.ListKind, model.Bytes:
		return fmt.Sprintf("!glue.SameSlice(%s, %s)", a, b)
	case model.ValueKind:
		return fmt.Sprintf("%s.differs(&%s)", a, b)
	case model.OptionalKind:
		return fmt.Sprintf("(%s.Present != %s.Present || %[1]s.Present && %[3]s)", a, b, v.Differs(*t.Elem, a+".Value", b+".Value"))
	}
	return a + " != " + b
}

// IsSet returns the condition that x is not zero.
func (v modelView) IsSet(t model.Type, x string) string {
	switch t.Kind {
	case model.Bool:
		return x
	case model.Time, model.Decimal:
		return "!" + x + ".IsZero()"
	case model.ListKind, model.Bytes:
		return "len(" + x + ") > 0"
	case model.InlineKind:
		return x + ".length > 0"
	case model.ValueKind:
		return fmt.Sprintf("%s.differs(&%s{})", x, v.GoType(t))
	case model.OptionalKind:
		return x + ".Present"
	}
	return v.Differs(t, x, v.Zero(t))
}

// Comparer returns a function that orders two values of a type that can be a key, or indexed.
func (v modelView) Comparer(t model.Type) string {
	switch t.Kind {
	case model.Bool:
		return "glue.CompareBools"
	case model.UUID:
		return "glue.CompareUUIDs"
	case model.Time, model.Decimal, model.InlineKind:
		return v.GoType(t) + ".Compare"
	case model.ValueKind:
		return v.GoType(t) + ".compare"
	}
	return "cmp.Compare[" + v.GoType(t) + "]"
}

// contains reports whether a value of type t has one of some kinds in it.
func (v modelView) contains(t model.Type, kinds ...model.Kind) bool {
	seen := map[string]bool{}
	var search func(t model.Type) bool
	search = func(t model.Type) bool {
		switch {
		case slices.Contains(kinds, t.Kind):
			return true
		case t.Elem != nil:
			return search(*t.Elem)
		case t.Kind != model.ValueKind || seen[t.Name]:
			return false
		}
		seen[t.Name] = true
		return slices.ContainsFunc(v.Value(t.Name).Fields, func(f model.Field) bool { return !f.Retired && search(f.Type) })
	}
	return search(t)
}

// HasSlices reports whether copying a value would share memory.
func (v modelView) HasSlices(t model.Type) bool { return v.contains(t, model.ListKind, model.Bytes) }

// IsSlice reports whether the Go type is a slice.
func (v modelView) IsSlice(t model.Type) bool { return strings.HasPrefix(v.GoType(t), "[]") }

// HasOrder reports whether Comparer can order a value.
func (v modelView) HasOrder(t model.Type) bool {
	return !v.contains(t, model.ListKind, model.Bytes, model.OptionalKind)
}

// NeedsClone reports whether a value must be cloned on its way into the state:
// so that the caller keeps no way to change it, and so that it is as the backup's.
func (v modelView) NeedsClone(t model.Type) bool {
	return v.contains(t, model.ListKind, model.Bytes, model.Time, model.OptionalKind)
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
	case t.Kind == model.OptionalKind:
		return fmt.Sprintf("glue.CloneOptional(%s, %s)", x, v.Cloner(*t.Elem))
	case t.Kind == model.ListKind && v.NeedsClone(*t.Elem):
		return fmt.Sprintf("glue.CloneEach(%s, %s)", x, v.Cloner(*t.Elem))
	}
	return "glue.CloneSlice(" + x + ")"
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
