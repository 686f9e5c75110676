package model

import (
	"fmt"
	"slices"
)

// Outward returns the model as its JSON callers see it. It has no entities, and whatever has been
// renamed with "was" has its first name. Was then holds the present name, which callers may also use.
func (s *Schema) Outward() *Schema {
	firstNames := map[string]string{}
	swap := func(d *Decl) {
		if d.Was != "" {
			d.Name, d.Was = d.Was, d.Name
		}
	}
	out := &Schema{Decl: s.Decl, Strings: s.Strings}
	for _, e := range s.Enums {
		enum := &Enum{e.Decl, slices.Clone(e.Constants)}
		firstNames[e.Name] = e.FirstName()
		swap(&enum.Decl)
		for i := range enum.Constants {
			swap(&enum.Constants[i].Decl)
		}
		out.Enums = append(out.Enums, enum)
	}
	for _, st := range slices.Concat(s.Values, s.Messages) {
		firstNames[st.Name] = st.FirstName()
	}
	outward := func(structs []*Struct) (copies []*Struct) {
		for _, st := range structs {
			copied := &Struct{Decl: st.Decl, ID: st.ID, Fields: slices.Clone(st.Fields), Status: st.Status}
			swap(&copied.Decl)
			for i := range copied.Fields {
				swap(&copied.Fields[i].Decl)
				copied.Fields[i].Type = copied.Fields[i].Type.renamed(firstNames)
			}
			copies = append(copies, copied)
		}
		return copies
	}
	out.Values = outward(s.Values)
	out.Messages = outward(s.Messages)
	for _, c := range s.Channels {
		out.Channels = append(out.Channels, c.renamed(firstNames))
	}
	return out
}

func (t Type) renamed(names map[string]string) Type {
	if name, found := names[t.Name]; found {
		t.Name = name
	}
	if t.Elem != nil {
		t.Elem = new(t.Elem.renamed(names))
	}
	return t
}

func (c Channel) renamed(names map[string]string) *Channel {
	messages, replies := c.Messages, c.Replies
	c.Messages = nil
	c.Replies = map[string]string{}
	for _, name := range messages {
		c.Messages = append(c.Messages, names[name])
		if reply, found := replies[name]; found {
			c.Replies[names[name]] = names[reply]
		}
	}
	return &c
}

// BreaksJSON lists the changes from model old that could break a program which calls the app, or reads its channels, in JSON.
func (s *Schema) BreaksJSON(old *Schema) (breaks []string) {
	add := func(format string, args ...any) { breaks = append(breaks, fmt.Sprintf(format, args...)) }
	naming := func(what string, was, now Decl) {
		switch {
		case was.Retired:
		case now.Retired:
			add("%s%s has been retired, so callers must first stop using it", what, was.Name)
		case was.Name != now.Name:
			add(`%s%s is now %s; to keep its name in JSON, give it "was: %[2]s"`, what, was.Name, now.Name)
		}
	}
	c := changes{old: old.Outward(), now: s.Outward(), seen: map[typePair]bool{}}
	c.constant = func(owner string, was, now Constant) { naming("enum value "+owner+".", was.Decl, now.Decl) }
	c.field = func(owner string, was, now Field) {
		naming("field "+owner+".", was.Decl, now.Decl)
		if now.isStricterThan(was) {
			add("field %s.%s has stricter rules", owner, now.Name)
		}
	}
	c.added = func(owner string, f Field) {
		if f.IsNeeded() {
			add("field %s.%s is new, and callers must give it", owner, f.Name)
		}
	}
	successors(c.old.Messages, c.now.Messages, func(was, now *Struct) {
		if c.old.isPublic(was) {
			naming("message ", was.Decl, now.Decl)
			c.fields(was, now)
		}
	})
	successors(old.Channels, s.Channels, func(was, now *Channel) {
		naming("channel ", was.Decl, now.Decl)
		if was.TakesClients() && !now.TakesClients() || old.DirectionOf(was) != In && s.DirectionOf(now) == In {
			add("channel %s is now closed to some of its clients", now.Name)
		}
	})
	return breaks
}

// isPublic reports whether a client can send a message, or be given it.
func (s *Schema) isPublic(m *Struct) bool {
	return m.Status != 0 || slices.ContainsFunc(s.Channels, func(c *Channel) bool {
		return slices.ContainsFunc(c.Messages, func(name string) bool { return name == m.Name || c.Replies[name] == m.Name })
	})
}
