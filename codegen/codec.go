package codegen

import (
	"fmt"
	"strings"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
)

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
	case model.Int8, model.Int16, model.Int32, model.Int64, model.EnumKind, model.Duration:
		return call("Int", convert("int64", string(t.Kind), x))
	case model.Uint8, model.Uint16, model.Uint32, model.Uint64:
		return call("Uint", convert("uint64", string(t.Kind), x))
	case model.InlineKind:
		return call("String", fmt.Sprintf("%s.bytes[:%[1]s.length]", x))
	case model.ValueKind:
		return fmt.Sprintf("b = %s.appendTo(%s)", x, to)
	case model.OptionalKind:
		return fmt.Sprintf("if %s.Present {\n%s\n} else {\nb = wire.AppendNil(%s)\n}", x, v.Append(*t.Elem, to, x+".Value"), to)
	case model.ListKind:
		i := index(x)
		return fmt.Sprintf("%s\nfor %s := range %s {\n%s\n}", call("Array", "len("+x+")"), i, x, v.Append(*t.Elem, "b", x+"["+i+"]"))
	}
	return call(exported(string(t.Kind)), x)
}

// AppendSet is like Append, for an x that is known not to be zero. An optional is then present.
func (v modelView) AppendSet(t model.Type, to, x string) string {
	if t.Kind == model.OptionalKind {
		return v.Append(*t.Elem, to, x+".Value")
	}
	return v.Append(t, to, x)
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
	case model.Duration:
		return fmt.Sprintf("%s = time.Duration(%s.Int(64))", x, from)
	case model.Text:
		return fmt.Sprintf("%s = %s.Text()", x, from)
	case model.Bytes:
		return fmt.Sprintf("%s = %s.Bytes(%[1]s)", x, from)
	case model.InlineKind:
		return fmt.Sprintf("%s.length = %s.Inline(%[1]s.bytes[:])", x, from)
	case model.ValueKind:
		return fmt.Sprintf("%s.read(%s)", x, from)
	case model.OptionalKind:
		return fmt.Sprintf("%s = %s{Present: !%s.Nil()}\nif %[1]s.Present {\n%[4]s\n}", x, v.GoType(t), from, v.Read(*t.Elem, "r", x+".Value"))
	case model.ListKind:
		i := index(x)
		return fmt.Sprintf("%s = wire.List(%s, %[1]s)\nfor %[3]s := range %[1]s {\n%[4]s\n}", x, from, i, v.Read(*t.Elem, "r", x+"["+i+"]"))
	}
	return fmt.Sprintf("%s = %s.%s()", x, from, exported(string(t.Kind)))
}

// KeyCodec returns the glue.Codec literal for a key's type. The type is nil if the collection has no keys.
func (v modelView) KeyCodec(t *model.Type) string {
	if t == nil {
		return "glue.Codec[glue.NoKey]{}"
	}
	return v.codec(*t, "Compare: "+v.Comparer(*t))
}

// KeyCodecOf returns the glue.Codec literal for an entity's key.
func (v modelView) KeyCodecOf(entity *model.Struct) string {
	return v.KeyCodec(new(entity.KeyField().Type))
}

// ItemCodec returns the glue.Codec literal for an item's type. The type is nil for a set, which has only keys.
func (v modelView) ItemCodec(t *model.Type) string {
	if t == nil {
		return "glue.Codec[struct{}]{}"
	}
	return v.codec(*t, fmt.Sprintf("Differs: func(a, b *%s) bool { return %s }", v.GoType(*t), v.Differs(*t, "(*a)", "(*b)")))
}

func (v modelView) codec(t model.Type, more string) string {
	if v.NeedsClone(t) {
		more += ",\nClone: " + v.Cloner(t)
	}
	return fmt.Sprintf("glue.Codec[%s]{\nAppend: func(b []byte, v *%[1]s) []byte {\n%s\nreturn b\n},\nRead: func(r *wire.Reader, v *%[1]s) {\n%[3]s\n},\n%s,\n}",
		v.GoType(t), v.Append(t, "b", "(*v)"), v.Read(t, "r", "(*v)"), more)
}

// ReadStraight returns statements that read x, if its field is next in the wire.Straight s.
// It returns none for a field that the general loop reads as quickly.
func (v modelView) ReadStraight(owner string, f fieldView, x string, inRow bool) string {
	kind := f.Type.Kind
	has := "Has"
	switch {
	case v.HasSlices(f.Type) && (!inRow || kind != model.Bytes):
		return ""
	case f.ID >= wire.SmallUint:
		has = "HasWide"
	case kind == model.Float64, kind == model.Float32, kind == model.Bool:
		return fmt.Sprintf("\ns.%s(%d, &%s)", exported(string(kind)), f.ID, x)
	}
	from := fmt.Sprintf("s.Enter(r, %q)", owner+"."+f.Name)
	read := v.Read(f.Type, from, x)
	if inRow {
		read = v.ReadChange(f.Type, from, x)
	}
	return fmt.Sprintf("\nif s.%s(%d) {\n%s\ns.Leave(r)\n}", has, f.ID, read)
}

// ReadChange is Read for a field of a row.
func (v modelView) ReadChange(t model.Type, from, x string) string {
	switch {
	case t.Kind == model.Time:
		return fmt.Sprintf("%s = %s.Instant()", x, from)
	case t.Kind == model.Bytes:
		return fmt.Sprintf("%s = %s.BytesChange(%[1]s)", x, from)
	case v.HasSlices(t):
		return fmt.Sprintf("%s = %s // lets go of the old memory\n%s", x, v.Zero(t), v.Read(t, from, x))
	}
	return v.Read(t, from, x)
}
