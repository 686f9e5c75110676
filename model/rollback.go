package model

import "fmt"

// BarsRollback lists the reasons why a program with model old cannot go on with data that has been written under s.
// There are none if s has only added to old, renamed things, or changed rules and plain indexes. The earlier
// program then carries what it does not know. The list is meaningful only if s breaks nothing of old.
func (s *Schema) BarsRollback(old *Schema) (bars []string) {
	add := func(format string, args ...any) { bars = append(bars, fmt.Sprintf(format, args...)) }
	retirement := func(what string, was, now Decl) {
		if now.Retired && !was.Retired {
			add("%s%s has been retired", what, now.Name)
		}
	}
	c := changes{old: old, now: s, seen: map[typePair]bool{}}
	c.constant = func(owner string, was, now Constant) { retirement("enum value "+owner+".", was.Decl, now.Decl) }
	c.field = func(owner string, was, now Field) {
		what := "field " + owner + "."
		retirement(what, was.Decl, now.Decl)
		switch {
		case now.Retiring && !was.Retiring:
			add("%s%s is being retired, so it is no longer kept up to date", what, now.Name)
		case s.isWider(now.Type, old, was.Type):
			add("%s%s has been widened from %s to %s", what, now.Name, old.describe(was.Type), s.describe(now.Type))
		case was.Index == UniqueIndex && now.Index != UniqueIndex:
			add("%s%s is no longer unique", what, now.Name)
		case was.Sharding != now.Sharding:
			add("%s%s has another sharding", what, now.Name)
		}
	}
	successors(old.Entities, s.Entities, c.fields)
	successors(old.Messages, s.Messages, func(was, now *Struct) {
		retirement("message ", was.Decl, now.Decl)
		if was.ShardKey == "" && now.ShardKey != "" {
			add("message %s has been given a key", now.Name)
		}
		c.fields(was, now)
	})
	successors(old.Channels, s.Channels, func(was, now *Channel) {
		retirement("channel ", was.Decl, now.Decl)
		if was.Broadcast != now.Broadcast {
			add("channel %s has another broadcast", now.Name)
		}
	})
	return bars
}

// isWider reports whether a type has values that its predecessor could not hold.
func (s *Schema) isWider(now Type, old *Schema, was Type) bool {
	switch {
	case now.Kind != was.Kind && !now.Kind.isMap():
		return true
	case now.Kind == InlineKind:
		return s.Inline(now.Name).Max > old.Inline(was.Name).Max
	case now.Key != nil && was.Key != nil && s.isWider(*now.Key, old, *was.Key):
		return true
	}
	return now.Elem != nil && was.Elem != nil && s.isWider(*now.Elem, old, *was.Elem)
}

// HasGrown reports whether a value of a type may have fields in it, at any depth, that its predecessor in old lacks.
func (s *Schema) HasGrown(now Type, old *Schema, was Type) bool {
	seen := map[typePair]bool{}
	var grown func(now, was Type) bool
	grown = func(now, was Type) bool {
		now, was = now.innermost(), was.innermost()
		pair := typePair{was: was.Name, now: now.Name}
		if now.Kind != ValueKind || was.Kind != ValueKind || seen[pair] {
			return false
		}
		seen[pair] = true
		for _, f := range s.Value(now.Name).Fields {
			if before := old.Value(was.Name).FieldWithID(f.ID); before.Name == "" || grown(f.Type, before.Type) {
				return true
			}
		}
		return false
	}
	return grown(now, was)
}
