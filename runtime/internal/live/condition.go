package live

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
	"github.com/tandem-platform/tandem/runtime/internal/store"
)

var (
	conditionText = regexp.MustCompile(`(?s)^\s*([\w.]+)\s*(<=|>=|!=|==?|<|>)\s*(.*?)\s*$`)
	absent        = wire.AppendNil(nil)
)

// operators say which results of a comparison pass: less, equal and greater.
var operators = map[string][3]bool{
	"<": {true, false, false}, "<=": {true, true, false}, "=": {false, true, false}, "==": {false, true, false},
	"!=": {true, false, true}, ">=": {false, true, true}, ">": {false, false, true},
}

// condition compares one of a row's fields, or a field of a value in it, with a constant.
type condition struct {
	isKey    bool          // the first of fields is the row's key
	fields   []model.Field // each inside the one before
	passes   [3]bool
	constant []byte
}

func (p *Pattern) parseCondition(text string) (c condition, err error) {
	parts := conditionText.FindStringSubmatch(text)
	if parts == nil {
		return c, errors.New("write a field, one of = != < <= > >=, and a value, as in available<0")
	}
	c.passes = operators[parts[2]]
	choices := fieldsOf(p.target())
	for name := range strings.SplitSeq(parts[1], ".") {
		f, err := choose(choices, name)
		if err != nil {
			return c, err
		}
		c.isKey = c.isKey || len(c.fields) == 0 && isKey(p.target(), f)
		c.fields = append(c.fields, f)
		choices = nil
		if t := f.Type.Unwrapped(); t.Kind == model.ValueKind {
			choices = p.tables.Schema.Value(t.Name).Fields
		}
	}
	c.constant, err = p.parseConstant(c.fields[len(c.fields)-1], parts[3])
	return c, err
}

// fieldsOf returns the plain fields of a table's rows, with their key first.
func fieldsOf(table *replay.Table) (fields []model.Field) {
	switch {
	case table.Key == nil:
	case table.Entity == nil:
		fields = append(fields, model.Field{Decl: model.Decl{Name: "key"}, Type: *table.Key})
	default:
		fields = append(fields, table.Entity.KeyField())
	}
	return append(fields, table.Fields...)
}

func isKey(table *replay.Table, f model.Field) bool {
	return table.Key != nil && f.Name == fieldsOf(table)[0].Name
}

func choose(fields []model.Field, name string) (model.Field, error) {
	var names []string
	for _, f := range fields {
		if f.Name == name && !f.Retired {
			return f, nil
		}
		names = append(names, f.Name)
	}
	return model.Field{}, fmt.Errorf("there is no plain field %.100q; %s", name, model.Suggest(name, names))
}

// parseConstant takes JSON, or text that lacks only its quotes.
func (p *Pattern) parseConstant(f model.Field, text string) ([]byte, error) {
	t := f.Type.Unwrapped()
	switch {
	case text == "null" && f.Type.Kind == model.OptionalKind:
		return absent, nil
	case t.Kind == model.ValueKind || t.Kind == model.ListKind:
		return nil, fmt.Errorf("%s has type %v, which cannot be compared", f.Name, f.Type)
	}
	if constant, err := p.tables.Codec.FromJSON(t, []byte(text)); err == nil {
		return constant, nil
	}
	return p.tables.Codec.FromJSON(t, jsonform.AppendString(nil, text))
}

// holds treats an absent optional as equal to null, and as neither less nor more than anything.
func (p *Pattern) holds(c *condition, row store.Stored) bool {
	value := row.Fields
	for i := range c.fields {
		switch {
		case i == 0 && c.isKey:
			value = row.Key
		case !bytes.Equal(value, absent):
			value = replay.Fields(value).Get(&c.fields[i])
		}
	}
	if bytes.Equal(value, absent) || bytes.Equal(c.constant, absent) {
		if bytes.Equal(value, c.constant) {
			return c.passes[1]
		}
		return c.passes[0] && c.passes[2]
	}
	return c.passes[1+p.tables.Compare(c.fields[len(c.fields)-1].Type.Unwrapped(), value, c.constant)]
}
