package model

import (
	"fmt"
	"slices"
)

// Breaks lists the reasons why a program with model s cannot read data that was written under model
// old. Declarations are matched by id, so adding, renaming and retiring them break nothing.
func (s *Schema) Breaks(old *Schema) []string {
	if old.Name != s.Name {
		return []string{fmt.Sprintf("the data belongs to model %s, not %s", old.Name, s.Name)}
	}
	c := &comparison{old: old, now: s, compared: map[typePair]bool{}}
	if was, now := old.Entity(old.Root), s.Entity(s.Root); was != nil && (now == nil || now.ID != was.ID) {
		c.add("the state's root is no longer entity %s (id %d)", was.Name, was.ID)
	}
	match(c, scope{what: "entity ", idKey: "id"}, old.Entities, s.Entities, c.entity)
	match(c, scope{what: "message ", idKey: "id", canRetire: true}, old.Messages, s.Messages, c.message)
	match(c, scope{what: "channel ", idKey: "id", canRetire: true}, old.Channels, s.Channels, c.channel)
	return c.breaks
}

type comparison struct {
	old, now *Schema
	compared map[typePair]bool
	breaks   []string
}

func (c *comparison) add(format string, args ...any) {
	c.breaks = append(c.breaks, fmt.Sprintf(format, args...))
}

// numbered is a declaration that stored data knows by a number.
type numbered interface {
	identity() (Decl, int64)
}

func (s *Struct) identity() (Decl, int64)  { return s.Decl, int64(s.ID) }
func (f Field) identity() (Decl, int64)    { return f.Decl, int64(f.ID) }
func (c Constant) identity() (Decl, int64) { return c.Decl, int64(c.Number) }
func (c *Channel) identity() (Decl, int64) { return c.Decl, int64(c.ID) }

// scope says how to speak of declarations that are numbered together.
type scope struct {
	what      string // goes before a name
	idKey     string
	canRetire bool
}

// match reports what is lost between old and now, and calls compare with each
// pair that has one id.
func match[D numbered](c *comparison, in scope, old, now []D, compare func(was, now D)) {
	byID, idByName := map[int64]D{}, map[string]int64{}
	for _, d := range now {
		decl, id := d.identity()
		byID[id], idByName[decl.Name] = d, id
	}
	for _, d := range old {
		was, id := d.identity()
		what := fmt.Sprintf("%s%s (%s %d)", in.what, was.Name, in.idKey, id)
		successor, kept := byID[id]
		switch newID, named := idByName[was.Name]; {
		case named && newID != id:
			c.add(`%s now has %s %d; give it "%[2]s: %[4]d", or if it is a new one, another name`, what, in.idKey, newID, id)
		case !kept && in.canRetire:
			c.add(`%s is gone; put it back with "retired: true", or if it was renamed, give it "%s: %d"`, what, in.idKey, id)
		case !kept:
			c.add(`%s is gone; put it back and retire the fields that hold it, or if it was renamed, give it "%s: %d"`, what, in.idKey, id)
		default:
			if decl, _ := successor.identity(); was.Retired && !decl.Retired {
				c.add("%s was retired, and cannot come back; retire it again, and add a new one", what)
			}
			compare(d, successor)
		}
	}
}

func (c *comparison) entity(was, now *Struct) {
	switch wasKey, nowKey := was.KeyField(), now.KeyField(); {
	case wasKey.ID != nowKey.ID:
		c.add("the key of %s was %s, and is now %s; change it back, and add a new entity", was.Name, describeKey(wasKey), describeKey(nowKey))
	case was.Key != "":
		c.key(wasKey.Type, nowKey.Type)
	}
	if now.Version < was.Version {
		c.add(`entity %s had "version: %d", and its rows may too; put that back`, was.Name, was.Version)
	}
	c.fields(was, now)
	for _, f := range now.Fields {
		isNew := !slices.ContainsFunc(was.Fields, func(old Field) bool { return old.ID == f.ID })
		if isNew && f.Index == UniqueIndex && f.Type.Kind != OptionalKind {
			c.add("field %s.%s is new and unique, but would be zero in every stored %[1]s; make it optional<%[3]s>", now.Name, f.Name, f.Type)
		}
	}
}

func describeKey(key Field) string {
	if key.Name == "" {
		return "absent"
	}
	return fmt.Sprintf("%s (id %d)", key.Name, key.ID)
}

func (c *comparison) fields(old, now *Struct) {
	in := scope{what: "field " + old.Name + ".", idKey: "id", canRetire: true}
	match(c, in, old.Fields, now.Fields, func(was, now Field) {
		what := fmt.Sprintf("%s%s (id %d)", in.what, was.Name, was.ID)
		if !c.holds(was.Type, now.Type) {
			c.add("%s was %s, and is now %s; change it back, or retire it and add a new field", what, c.old.describe(was.Type), c.now.describe(now.Type))
		}
		if was.Retiring && !now.Retiring && !now.Retired {
			c.add("%s was being retired, so it is out of date, and cannot come back; retire it, and add a new one", what)
		}
		if was.Sharding == Partitioned && now.Sharding != Partitioned {
			c.add("%s is no longer partitioned, but each shard may hold only a part of it; change it back", what)
		}
		if now.Index == UniqueIndex && was.Index != UniqueIndex {
			c.add(`%s is now unique, which stored data may not be; use "index: true", or add a new optional field`, what)
		}
	})
}

func (c *comparison) channel(was, now *Channel) {
	if was.Name != now.Name { // senders' watermarks and callers' keys are kept under it
		c.add("channel %s is now called %s; change it back, or retire it and add another", was.Name, now.Name)
	}
	if was.Model != now.Model {
		c.add("channel %s was declared by model %s, and now is by %s; move it back", was.Name, was.Model, now.Model)
	}
	for _, name := range was.Messages {
		successor := c.now.MessageWithID(c.old.Message(name).ID)
		if successor == nil {
			continue // reported with the messages
		}
		if !slices.Contains(now.Messages, successor.Name) {
			c.add("channel %s no longer carries %s; list it again, and retire the message if it is not wanted", was.Name, name)
			continue
		}
		wasReply, nowReply := c.old.Message(was.Replies[name]), c.now.Message(now.Replies[successor.Name])
		if wasReply != nil && (nowReply == nil || nowReply.ID != wasReply.ID) {
			c.add("on channel %s, the reply to %s is no longer %s (id %d); change it back, and add a new request", was.Name, name, wasReply.Name, wasReply.ID)
		}
	}
}
