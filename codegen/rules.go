package codegen

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/model"
)

// Validations returns the statements that apply the rules of a field of v, and of the values that it holds.
func (v modelView) Validations(f fieldView) string {
	x := "v." + f.Go
	refuse := func(condition, problem string) string {
		return fmt.Sprintf("\nif %s {\nreturn glue.Invalid(%q, %q)\n}", condition, f.Name, problem)
	}
	var code string
	unset := "!(" + v.IsSet(f.Type, x) + ")"
	if f.Rules.Required {
		code += refuse(unset, "it is required")
	}
	t := f.Type.Unwrapped()
	isOptional := f.Type.Kind == model.OptionalKind
	if f.Rules.Default != "" {
		value := v.literalOf(t, f.Rules.Default)
		if isOptional {
			value = fmt.Sprintf("state.Some[%s](%s)", v.GoType(t), value)
		}
		code += fmt.Sprintf("\nif %s {\n%s = %s\n}", unset, x, value)
	}
	value, present := x, ""
	if isOptional {
		value = x + ".Value"
		present = x + ".Present && "
	}
	if f.Rules.Min != "" {
		code += refuse(present+v.exceeds(t, value, ">=", f.Rules.Min), boundProblem(t.Kind, "least", f.Rules.Min))
	}
	if f.Rules.Max != "" {
		code += refuse(present+v.exceeds(t, value, "<=", f.Rules.Max), boundProblem(t.Kind, "most", f.Rules.Max))
	}
	return code + v.validateWithin(f.Type, x, f.Name, "")
}

func boundProblem(kind model.Kind, which, bound string) string {
	switch {
	case kind == model.ListKind:
		return fmt.Sprintf("its number of items must be at %s %s", which, bound)
	case kind.HasLength():
		return fmt.Sprintf("its length in bytes must be at %s %s", which, bound)
	}
	return fmt.Sprintf("it must be at %s %s", which, bound)
}

// exceeds returns the condition that x does not stand in a relation to a bound. NaN stands in none.
func (v modelView) exceeds(t model.Type, x, relation, bound string) string {
	length := model.Type{Kind: model.Int32}
	switch {
	case t.Kind == model.Decimal:
		return fmt.Sprintf("!(%s.Compare(%s) %s 0)", x, v.literalOf(t, bound), relation)
	case t.Kind == model.InlineKind:
		return v.exceeds(length, "int("+x+".length)", relation, bound)
	case t.Kind.HasLength():
		return v.exceeds(length, "len("+x+")", relation, bound)
	}
	return fmt.Sprintf("!(%s %s %s)", x, relation, v.literalOf(t, bound))
}

// literalOf returns as Go a value that the model's checker has parsed.
func (v modelView) literalOf(t model.Type, text string) string {
	switch t.Kind {
	case model.Bool:
		return text
	case model.Text:
		return strconv.Quote(text)
	case model.InlineKind:
		return fmt.Sprintf("Must%s(%q)", v.GoType(t), text)
	case model.EnumKind:
		return v.names.members[within{t.Name, text}]
	case model.Decimal:
		return fmt.Sprintf("decimal.Must(%q)", text)
	case model.Duration:
		duration, _ := time.ParseDuration(text)
		return fmt.Sprint(duration.Nanoseconds())
	case model.Float32, model.Float64:
		number, _ := strconv.ParseFloat(text, 64)
		return fmt.Sprint(number)
	}
	number, _ := new(big.Int).SetString(text, 10) // Go would take a leading zero for octal
	return number.String()
}

// validateWithin returns the statements that validate the values in x. Its path has %d for each of the indexes.
func (v modelView) validateWithin(t model.Type, x, path, indexes string) string {
	var inner string
	switch t.Kind {
	case model.ValueKind:
		if v.HasRules(v.Value(t.Name)) {
			return fmt.Sprintf("\nif err := %s.Validate(); err != nil {\nreturn glue.Within(err, %q%s)\n}", x, path, indexes)
		}
	case model.OptionalKind:
		inner = fmt.Sprintf("\nif %s.Present {%s\n}", x, v.validateWithin(*t.Elem, x+".Value", path, indexes))
	case model.ListKind:
		i := index(x)
		inner = fmt.Sprintf("\nfor %s := range %s {%s\n}", i, x, v.validateWithin(*t.Elem, x+"["+i+"]", path+"[%d]", indexes+", "+i))
	}
	if !strings.Contains(inner, ".Validate()") {
		return ""
	}
	return inner
}

// ErrorText returns the expression for the text of one of the model's errors, v.
func (v modelView) ErrorText(declared *model.Struct) string {
	var verbs, values []string
	for _, f := range v.Fields(declared) {
		verbs = append(verbs, f.Name+": %+v")
		values = append(values, "v."+f.Go)
	}
	if len(verbs) == 0 {
		return strconv.Quote(declared.Name)
	}
	return fmt.Sprintf("fmt.Sprintf(%q, %s)", declared.Name+" ("+strings.Join(verbs, ", ")+")", strings.Join(values, ", "))
}
