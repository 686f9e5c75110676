package oracle

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

var (
	keyTypes   = []string{"int8", "int64", "uint16", "string", "Tag", "Mood", "uuid", "decimal", "time", "duration", "Pair"}
	indexTypes = append([]string{"bool", "float64", "float32"}, keyTypes...)
	plainTypes = append([]string{"bytes", "int16", "int32", "uint8", "uint32", "uint64"}, indexTypes...)
)

const (
	valueCount  = 3
	entityCount = 5 // the first is the root; those with odd numbers have keys
)

type modelMaker struct{ *rand.Rand }

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// Model returns a random model in YAML. Its entities are E0, E1 and so on, and their fields f0, f1.
func Model(seed uint64) string {
	m := modelMaker{rand.New(rand.NewPCG(seed, 1))}
	var text strings.Builder
	fmt.Fprintf(&text, `model: m%d
state: E0
strings: {Tag: {max: 3}}
enums: {Mood: {values: {low: 1, high: 2}}}
messages: {Run: {}}
channels: {in: {messages: [Run]}}
values:
  Pair: {fields: {f0: %s, f1: %s}}
`, seed, pick(m.Rand, keyTypes[:len(keyTypes)-1]...), pick(m.Rand, "bool", "Tag", "time"))
	for v := range valueCount {
		fmt.Fprintf(&text, "  V%d:\n    fields:\n", v)
		for f := range 1 + m.IntN(3) {
			fmt.Fprintf(&text, "      f%d: %s\n", f, m.valueType(v))
		}
	}
	text.WriteString("entities:\n")
	for e := range entityCount {
		fmt.Fprintf(&text, "  E%d:\n%s", e, m.entity(e))
	}
	return text.String()
}

// valueType may name the values before a number.
func (m modelMaker) valueType(values int) string {
	t := pick(m.Rand, plainTypes...)
	if values > 0 && m.IntN(3) == 0 {
		t = fmt.Sprint("V", m.IntN(values))
	}
	if t != "bytes" && m.IntN(4) == 0 {
		t = "optional<" + t + ">"
	}
	for m.IntN(5) == 0 {
		t = "list<" + t + ">"
	}
	return t
}

func (m modelMaker) entity(number int) string {
	heading := ""
	fields, collections := []string{m.valueType(valueCount), m.valueType(valueCount)}, 1+m.IntN(3)
	switch {
	case number == 0:
		fields, collections = append(fields, "map<E1>", "ordered_map<E3>"), 8
	case number%2 == 1:
		heading, fields[0] = "    key: f0\n", pick(m.Rand, keyTypes...)
		for range 1 + m.IntN(2) {
			spelling := pick(m.Rand, "{type: %s, index: true}", "{type: optional<%s>, index: true}", "{type: %s, index: unique}", "{type: optional<%s>, index: unique}")
			fields = append(fields, fmt.Sprintf(spelling, pick(m.Rand, indexTypes...)))
		}
	}
	for range collections {
		key, value := pick(m.Rand, keyTypes...), m.valueType(valueCount)
		keyed, keyless := pick(m.Rand, "E1", "E3"), pick(m.Rand, "E2", "E4")
		fields = append(fields, pick(m.Rand,
			"map<"+keyed+">", "ordered_map<"+keyed+">", "list<"+keyless+">", "queue<"+keyless+">", keyless,
			"map<"+key+", "+value+">", "ordered_map<"+key+", "+value+">", "set<"+key+">", "list<"+value+">", "queue<"+value+">"))
	}
	fields = append(fields, "{type: bytes, appendable: true}")
	text := heading + "    fields:\n"
	for i, f := range fields {
		text += fmt.Sprintf("      f%d: %s\n", i, f)
	}
	return text
}
