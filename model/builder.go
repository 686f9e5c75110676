package model

import (
	"maps"
	"slices"
)

// Things that have names but are not the types of fields.
const (
	messageKind Kind = "message"
	errorKind   Kind = "error"
	channelKind Kind = "channel"
)

// builder collects the declarations of all of a model's files in one Schema.
type builder struct {
	schema   *Schema
	problems *Problems
	declared map[string]declaration
}

type declaration struct {
	kind Kind
	pos  Pos
}

// declare claims a type's name, and reports whether it was free.
func (b *builder) declare(name string, kind Kind, pos Pos) bool {
	if earlier, taken := b.declared[name]; taken {
		b.problems.Add(pos, "%s is also declared at %s; rename one", name, earlier.pos)
		return false
	}
	if isScalar(name) {
		b.problems.Add(pos, "%s is a built-in type; choose another name", name)
		return false
	}
	b.declared[name] = declaration{kind, pos}
	return true
}

func isScalar(name string) bool { return slices.Contains(scalars, Kind(name)) }

// addStruct puts a value, a message, an error or an entity in the schema.
func (b *builder) addStruct(s *Struct, kind Kind) {
	switch kind {
	case messageKind, errorKind:
		b.schema.Messages = append(b.schema.Messages, s)
	case EntityKind:
		b.schema.Entities = append(b.schema.Entities, s)
	default:
		b.schema.Values = append(b.schema.Values, s)
	}
}

// namesOf lists the declared names of some kinds.
func (b *builder) namesOf(kinds ...Kind) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b.declared)), func(name string) bool {
		return !slices.Contains(kinds, b.declared[name].kind)
	})
}

// suggest is Suggest, until there are so many mistakes that searching for each
// one's repair would make the file slow to refuse.
func (b *builder) suggest(word string, choices func() []string) string {
	if len(*b.problems) > 4*maxProblemsShown {
		return "check its spelling"
	}
	return Suggest(word, choices())
}
