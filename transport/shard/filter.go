package shard

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"

	"github.com/google/uuid"

	"github.com/tandem-platform/tandem/model"
)

// MaxFilterBytes is the limit on a filter's text.
const MaxFilterBytes = 2 << 10

const typeTerm = "@type"

var errNoMessages = errors.New("dead letters have no fields in the model")

// Filter selects some of a channel's messages by their types and fields. It is safe for concurrent use.
type Filter struct {
	wanted map[uint32][]condition // by type
}

type condition struct {
	field
	anyOf map[string]bool
}

// ParseFilter reads a filter, which is written as a URL's query is:
//
//	@type=Raise&alert.event=entered&alert.event=exited&alert.place=depot
//
// A message passes if it has each field that is named, with any of the values
// given for it. @type stands for the message's name.
func ParseFilter(schema *model.Schema, channel *model.Channel, text string) (*Filter, error) {
	if len(text) > MaxFilterBytes {
		return nil, fmt.Errorf("a filter of %d bytes is over the limit of %d", len(text), MaxFilterBytes)
	}
	terms, err := url.ParseQuery(text)
	if err != nil {
		return nil, fmt.Errorf("filter: %w", err)
	}
	names := channel.Messages
	if chosen, found := terms[typeTerm]; found {
		for _, name := range chosen {
			if !slices.Contains(names, name) {
				return nil, fmt.Errorf("filter: channel %s carries no %.80q; %s", channel.Name, name, model.Suggest(name, names))
			}
		}
		names = chosen
		delete(terms, typeTerm)
	}
	return filterAmong(schema, names, terms)
}

// filterAmong builds a filter over the named message types. It leaves out a type that lacks one of the
// fields, or whose field cannot hold the given value. If no type is left, it reports a bad value in
// preference to a missing field, as the likelier mistake.
func filterAmong(schema *model.Schema, names []string, terms url.Values) (*Filter, error) {
	var badValue, noField error
	f := &Filter{wanted: map[uint32][]condition{}}
	for _, name := range names {
		m, conditions := schema.Message(name), []condition{}
		for _, term := range slices.Sorted(maps.Keys(terms)) {
			if path, err := schema.Path(m, term); err != nil {
				noField = cmp.Or(noField, err)
			} else if c, err := conditionOn(schema, path, terms[term]); err != nil {
				badValue = fmt.Errorf("%s: %w", term, err)
			} else {
				conditions = append(conditions, c)
			}
		}
		if len(conditions) == len(terms) {
			f.wanted[m.ID] = conditions
		}
	}
	if len(f.wanted) == 0 {
		return nil, fmt.Errorf("filter: no message could pass: %w", cmp.Or(badValue, noField, errNoMessages))
	}
	return f, nil
}

func conditionOn(schema *model.Schema, path []model.Field, spellings []string) (condition, error) {
	c := condition{fieldAt(path), map[string]bool{}}
	for _, spelling := range spellings {
		value, err := parseValue(schema, path[len(path)-1].Type, spelling)
		if err != nil {
			return c, err
		}
		c.anyOf[string(value)] = true
	}
	return c, nil
}

func parseValue(schema *model.Schema, t model.Type, spelling string) ([]byte, error) {
	if !t.Kind.IsShardKey() && t.Kind != model.Bool {
		return nil, fmt.Errorf("it is %s, and a filter compares only strings, integers, enums, uuids and booleans", t)
	}
	if t.Kind == model.EnumKind {
		return parseConstant(schema.Enum(t.Name), spelling)
	}
	switch formOf(t.Kind) {
	case identifier:
		id, err := uuid.Parse(spelling)
		return id[:], err
	case signed:
		n, err := strconv.ParseInt(spelling, 10, 64)
		return binary.BigEndian.AppendUint64(nil, uint64(n)), err
	case unsigned:
		n, err := strconv.ParseUint(spelling, 10, 64)
		return binary.BigEndian.AppendUint64(nil, n), err
	case boolean:
		if yes, err := strconv.ParseBool(spelling); !yes {
			return []byte{0}, err
		}
		return []byte{1}, nil
	}
	return []byte(spelling), nil
}

func parseConstant(enum *model.Enum, spelling string) ([]byte, error) {
	var names []string
	for _, c := range enum.Constants {
		names = append(names, c.Name)
		if c.Name == spelling {
			return binary.BigEndian.AppendUint64(nil, uint64(c.Number)), nil
		}
	}
	return nil, fmt.Errorf("%s has no %.80q; %s", enum.Name, spelling, model.Suggest(spelling, names))
}

// Passes reports whether an encoded message matches the filter.
func (f *Filter) Passes(messageType uint32, payload []byte) bool {
	var room scratch
	conditions, wanted := f.wanted[messageType]
	for i := 0; wanted && i < len(conditions); i++ {
		wanted = conditions[i].anyOf[string(conditions[i].in(payload, &room))]
	}
	return wanted
}
