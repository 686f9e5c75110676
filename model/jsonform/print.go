package jsonform

import (
	"slices"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
)

// printer turns MessagePack into JSON.
type printer struct {
	*Codec
	out   []byte
	limit int // on len(out)
}

// whole prints the one value in data.
func (p *printer) whole(t model.Type, data []byte, depth int) error {
	in := wire.NewReader(data)
	if err := p.value(t, in, depth); err != nil {
		return err
	}
	return in.Finish()
}

func (p *printer) value(t model.Type, in *wire.Reader, depth int) (err error) {
	if err := p.check(t, depth); err != nil {
		return err
	}
	switch {
	case t.Kind == model.OptionalKind && in.Nil():
		p.out = append(p.out, "null"...)
	case t.Kind == model.OptionalKind:
		err = p.value(*t.Elem, in, depth)
	case t.Kind == model.ValueKind:
		err = p.object(p.structs[t.Name], in, depth+1)
	case t.Kind == model.ListKind:
		err = p.array(*t.Elem, in, depth+1)
	default:
		p.out = p.appendScalar(p.out, t, in)
	}
	if err == nil && len(p.out) > p.limit {
		return errTooLarge
	} else if err == nil {
		return in.Err()
	}
	return err
}

func (p *printer) array(element model.Type, in *wire.Reader, depth int) error {
	p.out = append(p.out, '[')
	for i := range in.Array() {
		if i > 0 {
			p.out = append(p.out, ',')
		}
		if err := p.value(element, in, depth); err != nil {
			return atIndex(i, err)
		}
	}
	p.out = append(p.out, ']')
	return nil
}

// object finds the fields first, so as to print them in their declared order.
// As in generated code, unknown ids are skipped and the last of a repeat counts.
func (p *printer) object(s *structForm, in *wire.Reader, depth int) error {
	values := slices.Grow(make([][]byte, 0, usualFields), len(s.fields))[:len(s.fields)]
	for range in.Map() {
		index, live := s.byID[uint16(in.Uint(16))]
		value := in.Value()
		if in.Err() != nil {
			break
		} else if live {
			values[index] = value
		}
	}
	if in.Err() != nil {
		return in.Err()
	}
	p.out = append(p.out, '{')
	for i, f := range s.fields {
		if i > 0 {
			p.out = append(p.out, ',')
		}
		p.out = append(AppendString(p.out, f.Name), ':')
		if values[i] == nil {
			values[i] = Zero(f.Type.Kind)
		}
		if err := p.whole(f.Type, values[i], depth); err != nil {
			return within(f.Name, err)
		}
	}
	p.out = append(p.out, '}')
	return nil
}
