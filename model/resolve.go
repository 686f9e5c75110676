package model

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Things that have names but are not the types of fields.
const (
	messageKind Kind = "message"
	entityKind  Kind = "entity"
)

type declaration struct {
	kind Kind
	line int
}

// foreignNames are what other languages call our scalars.
var foreignNames = map[string]Kind{
	"int": Int64, "long": Int64, "integer": Int64, "short": Int16, "uint": Uint64, "byte": Uint8,
	"float": Float64, "double": Float64, "number": Float64, "boolean": Bool, "str": Text, "text": Text,
	"date": Time, "datetime": Time, "timestamp": Time, "time.time": Time,
}

// declare records the names in one of the model's sections.
func (l *loader) declare(top section, key string, kind Kind) []entry {
	return slices.DeleteFunc(l.entries(top.values[key], key), func(e entry) bool {
		name := e.key.Value
		if earlier, taken := l.declared[name]; taken {
			l.problems.Add(l.pos(e.key), "%s is also declared on line %d; rename one", name, earlier.line)
			return true
		}
		if slices.Contains(scalars, Kind(name)) {
			l.problems.Add(l.pos(e.key), "%s is a built-in type; choose another name", name)
			return true
		}
		l.declared[name] = declaration{kind, e.key.Line}
		return false
	})
}

// suggest is Suggest over the declared names of some kinds, and others.
func (l *loader) suggest(word string, others []string, kinds ...Kind) string {
	if len(l.problems) > 4*maxProblemsShown {
		return "see the list of types" // searching would make a file full of mistakes slow to refuse
	}
	declared := slices.DeleteFunc(slices.Sorted(maps.Keys(l.declared)), func(name string) bool {
		return !slices.Contains(kinds, l.declared[name].kind)
	})
	return Suggest(word, append(declared, others...))
}

// reference checks that name is declared as a message or an entity.
func (l *loader) reference(at *yaml.Node, name string, kind Kind) (string, bool) {
	if l.declared[name].kind != kind {
		l.problems.Add(l.pos(at), "there is no %s called %q; %s", kind, name, l.suggest(name, nil, kind))
		return "", false
	}
	return name, true
}

// resolve reads a type's spelling. After a mistake it returns the zero Type.
func (l *loader) resolve(at *yaml.Node, spelling string, depth int) Type {
	spelling = strings.TrimSpace(spelling)
	if inner, ok := argument(spelling, ListKind); ok {
		return l.resolveList(at, inner, depth)
	}
	if inner, ok := argument(spelling, MapKind); ok {
		if name, ok := l.reference(at, inner, entityKind); ok {
			return Type{Kind: MapKind, Name: name}
		}
		return Type{}
	}
	if slices.Contains(scalars, Kind(spelling)) {
		return Type{Kind: Kind(spelling)}
	}
	switch kind := l.declared[spelling].kind; kind {
	case InlineKind, EnumKind, ValueKind:
		return Type{Kind: kind, Name: spelling}
	case entityKind:
		l.problems.Add(l.pos(at), "%s is an entity, and lives in a map; write map<%[1]s>, or declare it under values", spelling)
	case messageKind:
		l.problems.Add(l.pos(at), "%s is a message, and cannot be a field; declare its fields as a value", spelling)
	default:
		l.problems.Add(l.pos(at), "unknown type %.80q; %s", spelling, l.suggestType(spelling))
	}
	return Type{}
}

func (l *loader) resolveList(at *yaml.Node, inner string, depth int) Type {
	if depth == maxNesting {
		l.problems.Add(l.pos(at), "lists are nested more than %d deep; flatten them", maxNesting)
		return Type{}
	}
	elem := l.resolve(at, inner, depth+1)
	if elem.Kind == MapKind {
		l.problems.Add(l.pos(at), "a list cannot hold maps; put the map in an entity, and keep those in a map")
		return Type{}
	}
	return Type{Kind: ListKind, Elem: &elem}
}

func argument(spelling string, container Kind) (string, bool) {
	inner, opens := strings.CutPrefix(spelling, string(container)+"<")
	inner, closes := strings.CutSuffix(inner, ">")
	return strings.TrimSpace(inner), opens && closes
}

func (l *loader) suggestType(spelling string) string {
	if kind, ok := foreignNames[strings.ToLower(spelling)]; ok {
		return `did you mean "` + string(kind) + `"?`
	}
	if strings.ContainsAny(spelling, "[]<>") {
		return "collections are written list<TYPE> and map<ENTITY>"
	}
	var builtIn []string
	for _, kind := range scalars {
		builtIn = append(builtIn, string(kind))
	}
	return l.suggest(spelling, builtIn, InlineKind, EnumKind, ValueKind)
}
