package model

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"go.yaml.in/yaml/v3"
)

func (r *yamlReader) inline(e entry) *String {
	what := "string " + e.key.Value
	s, ok := r.section(e, what, "{max: 31}", "max", "doc")
	inline := &String{Decl: r.decl(e.key, s, identifier)}
	if ok {
		limit, _ := r.integer(r.require(s, "max", what, "31"), "the max of "+what, 1, maxInlineBytes)
		inline.Max = int(limit)
	}
	return inline
}

func (r *yamlReader) enum(e entry) *Enum {
	what := "enum " + e.key.Value
	s, ok := r.section(e, what, "{values: [buy, sell]}", "values", "was", "doc")
	enum := &Enum{Decl: r.decl(e.key, s, identifier)}
	if !ok {
		return enum
	}
	values := listAsMapping(r.require(s, "values", what, "[first, second]"))
	for _, c := range r.entries(values, "the values of "+what) {
		enum.Constants = append(enum.Constants, r.constant(c, enum.Name))
	}
	return enum
}

func (r *yamlReader) constant(e entry, enum string) Constant {
	what := enum + "." + e.key.Value
	s, _ := r.section(e.expand("number"), what, "{number: 1}", "number", "was", "retired", "doc")
	constant := Constant{Decl: r.decl(e.key, s, identifier)}
	constant.Number = derivedNumber(constant.FirstName())
	if number, ok := r.integer(s.values["number"], "the number of "+what, math.MinInt32, math.MaxInt32); ok {
		constant.Number = int32(number)
	}
	return constant
}

// id returns the id of a message, an entity or a channel.
func (r *yamlReader) id(s section, what, name string) uint32 {
	if id, ok := r.integer(s.values["id"], "the id of "+what, 1, math.MaxUint32); ok {
		return uint32(id)
	}
	return derivedID(name)
}

var structKeys = map[Kind][]string{
	ValueKind:   {"was", "doc", "fields"},
	messageKind: {"id", "was", "key", "retired", "doc", "fields"},
	errorKind:   {"id", "was", "status", "retired", "doc", "fields"},
	EntityKind:  {"id", "was", "key", "version", "doc", "fields"},
}

func (r *yamlReader) structure(e entry, kind Kind) *Struct {
	what := fmt.Sprintf("%s %s", kind, e.key.Value)
	s, _ := r.section(e, what, "{fields: {…}}", structKeys[kind]...)
	st := &Struct{Decl: r.decl(e.key, s, identifier), Key: r.text(s.values["key"], "key"), FoundBy: map[string][]string{}}
	if kind != ValueKind {
		st.ID = r.id(s, what, st.FirstName())
	}
	if kind == messageKind {
		st.ShardKey, st.Key = st.Key, ""
	}
	if kind == errorKind {
		const unprocessable = 422
		status, _ := r.integer(s.values["status"], "the status of "+what, 400, 599)
		st.Status = cmp.Or(int(status), unprocessable)
	}
	fields := r.entries(s.values["fields"], "the fields of "+what)
	if len(fields) > maxFields {
		r.problems.Add(st.Pos, "%s has %d fields, over the limit of %d; group some into values", what, len(fields), maxFields)
		fields = fields[:maxFields]
	}
	for _, f := range fields {
		st.Fields = append(st.Fields, r.field(f, st))
	}
	if version, _ := r.integer(s.values["version"], "the version of "+what, 1, math.MaxUint16); version > 1 {
		st.Version = uint16(version)
		st.Fields = append(st.Fields, Field{Decl: Decl{Name: VersionField, Pos: st.Pos}, Type: Type{Kind: Uint16}})
	}
	deriveFieldIDs(st.Fields)
	return st
}

func (r *yamlReader) field(e entry, owner *Struct) Field {
	what := "field " + owner.Name + "." + e.key.Value
	s, ok := r.section(e.expand("type"), what, "{id: 1, type: string}, or just a type, like list<string>",
		"id", "was", "type", "index", "sharding", "found_by", "appendable", "required", "default", "min", "max", "retiring", "retired", "doc")
	field := Field{Decl: r.decl(e.key, s, identifier)}
	if !ok {
		return field
	}
	id, _ := r.integer(s.values["id"], "the id of "+what, 1, math.MaxUint16)
	field.ID = uint16(id)
	field.Index = meaning(r, s.values["index"], "the index of "+what, indexWords, "true or unique")
	field.Sharding = meaning(r, s.values["sharding"], "the sharding of "+what, shardingWords, "partitioned, shared or local")
	field.Retiring = r.boolean(s.values["retiring"], "retiring in "+what) && !field.Retired
	field.Appendable = r.boolean(s.values["appendable"], "appendable in "+what)
	field.Rules = Rules{
		Required: r.boolean(s.values["required"], "required in "+what),
		Default:  r.text(s.values["default"], "the default of "+what),
		Min:      r.text(s.values["min"], "the min of "+what),
		Max:      r.text(s.values["max"], "the max of "+what),
	}
	for _, item := range r.items(s.values["found_by"], "found_by of "+what, "a list, like [Transfer.from, Transfer.to]") {
		owner.FoundBy[field.Name] = append(owner.FoundBy[field.Name], r.text(item, "an item of found_by"))
	}
	if node := r.require(s, "type", what, "string"); r.is(node, yaml.ScalarNode, "the type of "+what, "a name, like int64 or list<string>") {
		field.Type = r.resolve(node, node.Value, 0)
	}
	return field
}

var (
	indexWords     = map[string]Index{"true": PlainIndex, "unique": UniqueIndex, "false": NoIndex}
	shardingWords  = map[string]Sharding{"partitioned": Partitioned, "shared": Shared, "local": Local}
	directionWords = map[string]Direction{"in": In, "out": Out}
)

// meaning returns what a word stands for, in any letter case. It is the zero value for a word that is absent or unknown.
func meaning[T any](r *yamlReader, n *yaml.Node, what string, words map[string]T, advice string) T {
	word := r.text(n, what)
	value, known := words[strings.ToLower(word)]
	if !known && word != "" {
		r.problems.Add(r.pos(n), "%s is %.80q; write %s", what, word, advice)
	}
	return value
}

func (r *yamlReader) channel(e entry, model string) *Channel {
	what := "channel " + e.key.Value
	s, ok := r.section(e, what, "{messages: [Order]}", "id", "messages", "replies", "direction", "from", "broadcast", "keep", "retired", "doc")
	channel := &Channel{Decl: r.decl(e.key, s, channelName), ID: r.id(s, what, e.key.Value), Model: model}
	if !ok {
		return channel
	}
	list := r.require(s, "messages", what, "[NAME]")
	if list != nil && list.Kind == yaml.SequenceNode && len(list.Content) == 0 {
		r.problems.Add(r.pos(list), "%s carries no message; list at least one", what)
	}
	listed := map[string]bool{}
	for _, item := range r.items(list, "the messages of "+what, "a list of names, like [Order, Cancel]") {
		if listed[item.Value] {
			r.problems.Add(r.pos(item), "%s lists %s twice; remove one", what, item.Value)
		} else if r.refers(item, item.Value, messageKind) {
			channel.Messages = append(channel.Messages, item.Value)
		}
		listed[item.Value] = true
	}
	channel.Replies = r.replies(s.values["replies"], what, listed)
	channel.Broadcast = r.boolean(s.values["broadcast"], "broadcast in "+what)
	keep, _ := r.integer(s.values["keep"], "keep in "+what, 1, math.MaxInt32)
	channel.Keep = uint32(keep)
	channel.Direction = meaning(r, s.values["direction"], "the direction of "+what, directionWords, "in or out")
	if from := s.values["from"]; r.is(from, yaml.ScalarNode, "from in "+what, "a model's name") {
		channel.From = r.decl(from, section{}, identifier).Name
	}
	return channel
}

func (r *yamlReader) replies(n *yaml.Node, channel string, listed map[string]bool) map[string]string {
	replies := map[string]string{}
	for _, e := range r.entries(n, "the replies of "+channel) {
		request, reply := e.key.Value, r.text(e.value, "the reply to "+e.key.Value)
		switch {
		case !r.refers(e.key, request, messageKind):
		case !listed[request]:
			r.problems.Add(r.pos(e.key), "%s has a reply to %s, which it does not carry; add %[2]s to its messages", channel, request)
		case r.refers(e.value, reply, messageKind):
			replies[request] = reply
		}
	}
	if len(replies) == 0 {
		return nil
	}
	return replies
}
