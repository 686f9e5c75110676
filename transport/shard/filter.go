package shard

import (
	"encoding/binary"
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

// Filter picks some of a channel's messages. It is safe for concurrent use.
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
	f, why := &Filter{wanted: map[uint32][]condition{}}, fmt.Errorf("channel %s cannot be filtered", channel.Name)
	for _, name := range names {
		if conditions, err := conditionsOn(schema, schema.Message(name), terms); err == nil {
			f.wanted[schema.Message(name).ID] = conditions
		} else {
			why = err
		}
	}
	if len(f.wanted) == 0 {
		return nil, fmt.Errorf("filter: no message could pass: %w", why)
	}
	return f, nil
}

func conditionsOn(schema *model.Schema, m *model.Struct, terms url.Values) (conditions []condition, err error) {
	for _, name := range slices.Sorted(maps.Keys(terms)) {
		path, err := schema.Path(m, name)
		if err != nil {
			return nil, err
		}
		c := condition{fieldAt(path), map[string]bool{}}
		for _, spelling := range terms[name] {
			value, err := parseValue(schema, path[len(path)-1].Type, spelling)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			c.anyOf[string(value)] = true
		}
		conditions = append(conditions, c)
	}
	return conditions, nil
}

func parseValue(schema *model.Schema, t model.Type, spelling string) ([]byte, error) {
	if !t.Kind.IsShardKey() && t.Kind != model.Bool {
		return nil, fmt.Errorf("it is %s, and a filter compares only strings, integers, enums, uuids and booleans", t)
	} else if t.Kind == model.EnumKind {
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
		if names = append(names, c.Name); c.Name == spelling {
			return binary.BigEndian.AppendUint64(nil, uint64(c.Number)), nil
		}
	}
	return nil, fmt.Errorf("%s has no %.80q; %s", enum.Name, spelling, model.Suggest(spelling, names))
}

// Passes reports whether a message is wanted.
func (f *Filter) Passes(messageType uint32, payload []byte) bool {
	var room scratch
	conditions, wanted := f.wanted[messageType]
	for i := 0; wanted && i < len(conditions); i++ {
		wanted = conditions[i].anyOf[string(conditions[i].in(payload, &room))]
	}
	return wanted
}
