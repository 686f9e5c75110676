package model

import (
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// Limits on a model.
const (
	maxFileBytes   = 1 << 20
	maxNameBytes   = 64
	maxInlineBytes = 255
	maxFields      = 1024
	maxNesting     = 16
)

// Load reads and checks a model file. Mistakes in it come as Problems.
func Load(path string) (*Schema, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	source, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, source)
}

// Parse is Load for a file that has already been read.
func Parse(name string, source []byte) (*Schema, error) {
	l := loader{yamlFile: yamlFile{name: name}, declared: map[string]declaration{}}
	if len(source) > maxFileBytes {
		l.problems.Add(Pos{File: name}, "the file is over the limit of %d MiB", maxFileBytes>>20)
	} else if root := l.document(source); root != nil {
		l.model(root)
		checkStructure(&l.schema, &l.problems)
	}
	if err := l.problems.Err(); err != nil {
		return nil, err
	}
	return &l.schema, nil
}

// loader builds a Schema from YAML.
type loader struct {
	yamlFile
	schema   Schema
	declared map[string]declaration
}

func (l *loader) model(root *yaml.Node) {
	top, ok := l.section(entry{root, root}, "the model", `"model: NAME" followed by its sections`,
		"model", "doc", "strings", "enums", "values", "messages", "entities", "state", "channels")
	if !ok {
		return
	}
	s := &l.schema
	if name := l.require(top, "model", "the file", "NAME"); name != nil {
		s.Decl = l.decl(name, top, identifier)
	}
	// Names first, so that a type may be used above its declaration.
	inlines := l.declare(top, "strings", InlineKind)
	enums := l.declare(top, "enums", EnumKind)
	values := l.declare(top, "values", ValueKind)
	messages := l.declare(top, "messages", messageKind)
	entities := l.declare(top, "entities", entityKind)

	for _, e := range inlines {
		s.Strings = append(s.Strings, l.inline(e))
	}
	for _, e := range enums {
		s.Enums = append(s.Enums, l.enum(e))
	}
	s.Values = l.structs(values, ValueKind, "doc", "fields")
	s.Messages = l.structs(messages, messageKind, "id", "doc", "fields")
	s.Entities = l.structs(entities, entityKind, "id", "key", "doc", "fields")
	if state := top.values["state"]; !absent(state) {
		s.Root, _ = l.reference(state, l.text(state, "state"), entityKind)
	} else if len(entities) > 0 {
		l.problems.Add(l.pos(entities[0].key), `there are entities but no root; add "state: %s" at the top level`, entities[0].key.Value)
	}
	ids := idSet{}
	for _, e := range l.entries(top.values["channels"], "channels") {
		s.Channels = append(s.Channels, l.channel(e, ids))
	}
}

type nameRule struct {
	pattern *regexp.Regexp
	allowed string
}

var (
	identifier  = nameRule{regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`), "letters, digits and _"}
	channelName = nameRule{regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]*$`), "letters, digits, - and _"}
)

func (l *loader) decl(name *yaml.Node, s section, rule nameRule) Decl {
	if !rule.pattern.MatchString(name.Value) || len(name.Value) > maxNameBytes {
		l.problems.Add(l.pos(name), "%.80q cannot be a name; start with a letter, and use up to %d %s", name.Value, maxNameBytes, rule.allowed)
	}
	return Decl{Name: name.Value, Doc: l.text(s.values["doc"], "doc"), Pos: l.pos(name)}
}

func (l *loader) inline(e entry) *String {
	what := "string " + e.key.Value
	s, ok := l.section(e, what, "{max: 31}", "max", "doc")
	inline := &String{Decl: l.decl(e.key, s, identifier)}
	if ok {
		limit, _ := l.integer(l.require(s, "max", what, "31"), "the max of "+what, 1, maxInlineBytes)
		inline.Max = int(limit)
	}
	return inline
}

func (l *loader) enum(e entry) *Enum {
	what := "enum " + e.key.Value
	s, ok := l.section(e, what, "{values: {buy: 1, sell: 2}}", "values", "doc")
	enum := &Enum{Decl: l.decl(e.key, s, identifier)}
	if !ok {
		return enum
	}
	owners := map[int64]string{}
	for _, c := range l.entries(l.require(s, "values", what, "{first: 1}"), "the values of "+what) {
		name := enum.Name + "." + c.key.Value
		if absent(c.value) {
			l.problems.Add(l.pos(c.key), "%s has no number; write \"%s: %d\"", name, c.key.Value, len(enum.Constants)+1)
		}
		number, ok := l.integer(c.value, name, math.MinInt32, math.MaxInt32)
		if owner, taken := owners[number]; ok && taken {
			l.problems.Add(l.pos(c.value), "%s has number %d, as %s does; give each its own", name, number, owner)
		} else if ok {
			owners[number] = name
		}
		enum.Constants = append(enum.Constants, Constant{l.decl(c.key, section{}, identifier), int32(number)})
	}
	return enum
}

// idSet maps the ids of one scope to what has them.
type idSet map[int64]string

func (l *loader) id(s section, what string, ids idSet) uint16 {
	free := int64(len(ids) + 1)
	for ids[free] != "" {
		free++
	}
	node := l.require(s, "id", what, strconv.FormatInt(free, 10))
	id, ok := l.integer(node, "the id of "+what, 1, math.MaxUint16)
	switch {
	case ok && ids[id] != "":
		l.problems.Add(l.pos(node), "%s has id %d, as %s does; use one never used before, such as %d", what, id, ids[id], free)
	case ok:
		ids[id] = what
	}
	return uint16(id)
}

func (l *loader) structs(entries []entry, kind Kind, keys ...string) []*Struct {
	var structs []*Struct
	ids := idSet{}
	for _, e := range entries {
		what := fmt.Sprintf("%s %s", kind, e.key.Value)
		s, ok := l.section(e, what, "{fields: {…}}", keys...)
		st := &Struct{Decl: l.decl(e.key, s, identifier), Key: l.text(s.values["key"], "key")}
		if ok && kind != ValueKind {
			st.ID = l.id(s, what, ids)
		}
		fields := l.entries(s.values["fields"], "the fields of "+what)
		if len(fields) > maxFields {
			l.problems.Add(st.Pos, "%s has %d fields, over the limit of %d; group some into values", what, len(fields), maxFields)
			fields = fields[:maxFields]
		}
		fieldIDs := idSet{}
		for _, f := range fields {
			st.Fields = append(st.Fields, l.field(f, st.Name, kind, fieldIDs))
		}
		structs = append(structs, st)
	}
	return structs
}

func (l *loader) field(e entry, owner string, ownerKind Kind, ids idSet) Field {
	what := "field " + owner + "." + e.key.Value
	s, ok := l.section(e, what, "{id: 1, type: string}", "id", "type", "doc")
	field := Field{Decl: l.decl(e.key, s, identifier)}
	if !ok {
		return field
	}
	field.ID = l.id(s, what, ids)
	if node := l.require(s, "type", what, "string"); l.is(node, yaml.ScalarNode, "the type of "+what, "a name, like int64 or list<string>") {
		field.Type = l.resolve(node, node.Value, 0)
		if field.Type.Kind == MapKind && ownerKind != entityKind {
			l.problems.Add(l.pos(node), "%s is a map, which only an entity can hold; use a list of values", what)
		}
	}
	return field
}

// DeadLetters is the channel that every app has, for the messages that its
// handlers could not process.
const DeadLetters = "dead-letters"

func (l *loader) channel(e entry, ids idSet) *Channel {
	what := "channel " + e.key.Value
	s, ok := l.section(e, what, "{id: 1, messages: [Order]}", "id", "messages", "doc")
	channel := &Channel{Decl: l.decl(e.key, s, channelName)}
	if channel.Name == DeadLetters {
		l.problems.Add(channel.Pos, "every app already has a channel called %s; choose another name", DeadLetters)
	}
	if !ok {
		return channel
	}
	channel.ID = l.id(s, what, ids)
	list := l.require(s, "messages", what, "[NAME]")
	if !l.is(list, yaml.SequenceNode, "the messages of "+what, "a list, like [Order, Cancel]") {
		return channel
	}
	if len(list.Content) == 0 {
		l.problems.Add(l.pos(list), "%s carries no message; list at least one", what)
	}
	listed := map[string]bool{}
	for _, item := range list.Content {
		name, ok := l.reference(item, item.Value, messageKind)
		if ok && listed[name] {
			l.problems.Add(l.pos(item), "%s lists %s twice; remove one", what, name)
		}
		listed[name] = true
		channel.Messages = append(channel.Messages, name)
	}
	return channel
}
