package replay

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/model/wire"
)

// emptyKey stands for the empty string, which a path could not otherwise end with.
const emptyKey = `""`

// ErrValue is wrapped by the error for stored bytes that are not of their field's type.
var ErrValue = errors.New("a value is not of its type")

// AppendJSON appends a value's JSON.
func (s *State) AppendJSON(b []byte, t model.Type, value []byte) ([]byte, error) {
	b, err := s.Codec.AppendJSON(b, t, value)
	if err != nil {
		return b, fmt.Errorf("%w, %v: %w", ErrValue, t, err)
	}
	return b, nil
}

// Sorted returns a collection's rows in the order of their keys, or else in their own.
func (s *State) Sorted(c *Collection) []*Row {
	if len(c.byKey) == 0 {
		return c.ordered
	}
	return slices.SortedFunc(maps.Values(c.byKey), func(a, b *Row) int {
		return cmp.Or(s.Compare(*a.Table.Key, []byte(a.Key), []byte(b.Key)), strings.Compare(a.Key, b.Key))
	})
}

// Compare orders two encoded values of a type that can be a key, or a float.
func (s *State) Compare(t model.Type, first, second []byte) int {
	a, b := wire.NewReader(first), wire.NewReader(second)
	switch t.Kind {
	case model.Text, model.InlineKind, model.Bytes, model.UUID:
		return bytes.Compare(a.Raw(), b.Raw())
	case model.Time:
		return a.Time().Compare(b.Time())
	case model.Decimal:
		return a.Decimal().Compare(b.Decimal())
	case model.Uint64:
		return cmp.Compare(a.Uint(64), b.Uint(64))
	case model.Float32, model.Float64:
		return cmp.Compare(a.Float64(), b.Float64())
	case model.Bool:
		return bytes.Compare(first, second)
	case model.ValueKind:
		for _, f := range s.keyFields(t) {
			if order := s.Compare(f.Type, Fields(first).Get(&f), Fields(second).Get(&f)); order != 0 {
				return order
			}
		}
		return 0
	}
	return cmp.Compare(a.Int(64), b.Int(64))
}

func (s *State) keyFields(t model.Type) []model.Field {
	if value := s.values[t.Name]; value != nil {
		return value.Fields
	}
	return nil
}

// keyParts appends the text of a key, or of each field of a compound one.
func (s *State) keyParts(parts []string, t model.Type, key []byte) []string {
	switch t.Kind {
	case model.Text, model.InlineKind:
		return append(parts, wire.NewReader(key).Text())
	case model.ValueKind:
		for _, f := range s.keyFields(t) {
			parts = s.keyParts(parts, f.Type, Fields(key).Get(&f))
		}
		return parts
	}
	text, err := s.Codec.AppendJSON(nil, t, key)
	if err != nil {
		return append(parts, fmt.Sprintf("%x", key))
	}
	return append(parts, strings.Trim(string(text), `"`))
}

// KeyText returns a simple key as it is, and a compound one as a path has it.
func (s *State) KeyText(row *Row) string {
	if row.Table.Key.Kind == model.ValueKind {
		return s.KeyStep(*row.Table.Key, row.Key)
	}
	return s.keyParts(nil, *row.Table.Key, []byte(row.Key))[0]
}

// KeyStep returns an encoded key as a path has it.
func (s *State) KeyStep(t model.Type, key string) string {
	parts, special := s.keyParts(nil, t, []byte(key)), `"`
	if t.Kind == model.ValueKind {
		special = `",`
	}
	for i, part := range parts {
		parts[i] = cmp.Or(escape(part, special), emptyKey)
	}
	return strings.Join(parts, ",")
}

// escape writes as %XX whatever would be misread in a path, or unseen in a terminal.
func escape(text, special string) string {
	var b []byte
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == '/' || r == '%' || r == utf8.RuneError || !unicode.IsPrint(r) || strings.ContainsRune(special, r) {
			for i := range size {
				b = fmt.Appendf(b, "%%%02X", text[i])
			}
		} else {
			b = append(b, text[:size]...)
		}
		text = text[size:]
	}
	return string(b)
}

func unescape(text string) (string, error) {
	if text == emptyKey {
		return "", nil
	}
	plain, err := url.PathUnescape(text)
	if err != nil {
		return "", errors.New("write a % as %25, and a / as %2F")
	}
	return plain, nil
}

// ParseKey is the reverse of KeyStep.
func (s *State) ParseKey(t model.Type, step string) (string, error) {
	parts := []string{step}
	if t.Kind == model.ValueKind {
		parts = strings.Split(step, ",")
		if want := len(s.keyParts(nil, t, nil)); len(parts) != want {
			var names []string
			for _, f := range s.keyFields(t) {
				names = append(names, f.Name)
			}
			return "", fmt.Errorf("a %s has %d parts, with commas between: %s", t.Name, want, strings.Join(names, ","))
		}
	}
	key, err := s.packKey(t, &parts)
	return string(key), err
}

// packKey takes as many parts as the type has.
func (s *State) packKey(t model.Type, parts *[]string) ([]byte, error) {
	if t.Kind == model.ValueKind {
		return s.packCompound(t, parts)
	}
	text, err := unescape((*parts)[0])
	*parts = (*parts)[1:]
	number, notNumber := strconv.ParseInt(text, 10, 32)
	switch {
	case err != nil:
		return nil, err
	case t.Kind == model.Text, t.Kind == model.InlineKind:
		return wire.AppendString(nil, text), nil
	case t.Kind == model.EnumKind && notNumber == nil:
		return wire.AppendInt(nil, number), nil // it may have no name
	}
	if key, err := s.Codec.FromJSON(t, []byte(text)); err == nil {
		return key, nil
	}
	return s.Codec.FromJSON(t, jsonform.AppendString(nil, text))
}

func (s *State) packCompound(t model.Type, parts *[]string) ([]byte, error) {
	fields, values := slices.Clone(s.keyFields(t)), map[uint16][]byte{}
	for _, f := range fields {
		var err error
		if values[f.ID], err = s.packKey(f.Type, parts); err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	slices.SortFunc(fields, func(a, b model.Field) int { return cmp.Compare(a.ID, b.ID) })
	b, to := wire.BeginFields(nil)
	for _, f := range fields {
		b = s.appendSet(b, to, &f, values[f.ID])
	}
	return b, nil
}
