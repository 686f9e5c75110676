package model

import (
	"fmt"
	"slices"
)

// Breaks lists the reasons why s cannot take over data written under old.
// Things are matched by id, so adding and renaming break nothing.
func (s *Schema) Breaks(old *Schema) []string {
	c := comparison{old: old, now: s, compared: map[[2]string]bool{}}
	if old.Name != s.Name {
		return []string{fmt.Sprintf("the data belongs to model %s, not %s", old.Name, s.Name)}
	}
	if was := old.Entity(old.Root); was != nil && (s.Root == "" || s.Entity(s.Root).ID != was.ID) {
		c.add("the state's root is no longer entity %s (id %d)", was.Name, was.ID)
	}
	c.structs(entityKind, old.Entities, s.Entities)
	c.structs(messageKind, old.Messages, s.Messages)
	for _, was := range old.Channels {
		// Senders' marks are kept under the channel's name.
		if now := s.Channel(was.Name); now == nil || now.ID != was.ID {
			c.add("channel %s (id %d) is gone, or has another name or id", was.Name, was.ID)
		}
	}
	return c.breaks
}

type comparison struct {
	old, now *Schema
	compared map[[2]string]bool // pairs of values
	breaks   []string
}

func (c *comparison) add(format string, args ...any) {
	c.breaks = append(c.breaks, fmt.Sprintf(format, args...))
}

func (c *comparison) structs(kind Kind, old, now []*Struct) {
	for _, was := range old {
		i := slices.IndexFunc(now, func(s *Struct) bool { return s.ID == was.ID })
		if i < 0 {
			c.add("%s %s (id %d) is gone", kind, was.Name, was.ID)
			continue
		}
		if was.KeyField().ID != now[i].KeyField().ID {
			c.add("the key of %s was %s, and is now %s", was.Name, was.Key, now[i].Key)
		}
		c.fields(was, now[i])
	}
}

func (c *comparison) fields(old, now *Struct) {
	for _, was := range old.Fields {
		i := slices.IndexFunc(now.Fields, func(f Field) bool { return f.ID == was.ID })
		if i < 0 {
			c.add("field %s.%s (id %d) is gone", old.Name, was.Name, was.ID)
		} else if !c.holds(now.Fields[i].Type, was.Type) {
			c.add("field %s.%s (id %d) was %s, which its %s cannot hold", old.Name, was.Name, was.ID, was.Type, now.Fields[i].Type)
		}
	}
}

// holds reports whether every value of type was is one of type now.
func (c *comparison) holds(now, was Type) bool {
	if now.Kind != was.Kind {
		return false
	}
	switch was.Kind {
	case ListKind:
		return was.Elem != nil && c.holds(*now.Elem, *was.Elem)
	case MapKind:
		entity := c.old.Entity(was.Name)
		return entity != nil && entity.ID == c.now.Entity(now.Name).ID
	case InlineKind:
		inline := named(c.old.Strings, was.Name)
		return inline != nil && inline.Max <= named(c.now.Strings, now.Name).Max
	case ValueKind:
		value := c.old.Value(was.Name)
		if pair := [2]string{was.Name, now.Name}; value != nil && !c.compared[pair] {
			c.compared[pair] = true
			c.fields(value, c.now.Value(now.Name))
		}
		return value != nil
	}
	return true
}
