package jsonform

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
)

// packer turns JSON into MessagePack.
type packer struct {
	*Codec
	out     []byte
	scratch []byte
}

// value appends the encoding of a value of type t.
func (p *packer) value(t model.Type, in gjson.Result, depth int) error {
	if err := p.check(t, depth); err != nil {
		return err
	}
	found, err := tokenOf(in)
	switch {
	case err != nil:
	case t.Kind == model.OptionalKind && in.Type == gjson.Null:
		p.out = wire.AppendNil(p.out)
	case t.Kind == model.OptionalKind:
		err = p.value(*t.Elem, in, depth)
	case t.Kind == model.ValueKind && !in.IsObject():
		err = found.mismatch("an object with the fields of " + t.Name)
	case t.Kind == model.ValueKind:
		err = p.object(p.structs[t.Name], in, depth+1)
	case t.Kind == model.ListKind && !in.IsArray():
		err = found.mismatch("an array")
	case t.Kind == model.ListKind:
		err = p.array(*t.Elem, in, depth+1)
	default:
		p.out, err = p.packScalar(p.out, t, found)
	}
	return err
}

func (p *packer) array(element model.Type, in gjson.Result, depth int) error {
	start, count := len(p.out), 0
	for _, item := range in.ForEach {
		if err := p.value(element, item, depth); err != nil {
			return atIndex(count, err)
		}
		count++
	}
	p.scratch = wire.AppendArray(p.scratch[:0], count)
	p.out = slices.Insert(p.out, start, p.scratch...)
	return nil
}

// Room for this many fields is made on the stack.
const usualFields = 16

// packed is where a field's value is in the output. A zero one takes no room.
type packed struct {
	id         uint16
	start, end int
}

// object packs the fields as they come, and then puts them in the order of their ids.
func (p *packer) object(s *structForm, in gjson.Result, depth int) error {
	start := len(p.out)
	fields := make([]packed, 0, usualFields)
	for key, value := range in.ForEach {
		f, err := s.fieldNamed(key)
		if err != nil {
			return err
		}
		at, repeated := slices.BinarySearchFunc(fields, f.ID, func(p packed, id uint16) int { return cmp.Compare(p.id, id) })
		if repeated {
			return within(f.Name, errors.New("the field is given twice"))
		}
		field, err := p.field(f, value, depth)
		if err != nil {
			return within(f.Name, err)
		}
		fields = slices.Insert(fields, at, field)
	}
	b, header := wire.BeginFields(p.scratch[:0])
	for _, f := range fields {
		if f.end > f.start {
			b = append(header.Add(b, f.id), p.out[f.start:f.end]...)
		}
	}
	p.out, p.scratch = append(p.out[:start], b...), b
	return nil
}

func (s *structForm) fieldNamed(key gjson.Result) (*model.Field, error) {
	name, err := tokenOf(key)
	if err != nil {
		return nil, err
	}
	index, found := s.names.find(name.text)
	if _, spelledAsRetired := s.retired.exact[name.text]; found && !spelledAsRetired {
		return &s.fields[index], nil
	}
	if _, retired := s.retired.find(name.text); retired {
		return nil, fmt.Errorf("the field %v of %s is retired", name, s.name)
	}
	return nil, fmt.Errorf("%s has no field %v; %s", s.name, name, model.Suggest(name.text, s.names.all))
}

func (p *packer) field(f *model.Field, in gjson.Result, depth int) (field packed, err error) {
	start := len(p.out)
	if in.Type != gjson.Null {
		err = p.value(f.Type, in, depth)
	}
	if bytes.Equal(p.out[start:], Zero(f.Type.Kind)) {
		p.out = p.out[:start]
	}
	return packed{f.ID, start, len(p.out)}, err
}
