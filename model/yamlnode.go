package model

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// yamlFile reads typed things out of YAML nodes, noting what does not fit.
type yamlFile struct {
	name     string
	problems *Problems
}

// entry is one key of a mapping with its value.
type entry struct{ key, value *yaml.Node }

// section is a mapping whose keys are fixed words.
type section struct {
	owner  *yaml.Node // where a missing key is reported
	values map[string]*yaml.Node
}

var syntaxError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)

// document returns the file's one document, or nil.
func (f *yamlFile) document(source []byte) *yaml.Node {
	decoder := yaml.NewDecoder(bytes.NewReader(source))
	var first, second yaml.Node
	err := decoder.Decode(&first)
	if err == nil {
		err = decoder.Decode(&second)
		if errors.Is(err, io.EOF) {
			return first.Content[0]
		}
	}
	switch {
	case err == nil:
		f.problems.Add(f.pos(&second), "a second YAML document starts here; a file holds one model")
	case errors.Is(err, io.EOF):
		f.problems.Add(Pos{f.name, 1, 1}, `the file is empty; start it with "model: NAME"`)
	default:
		f.reportSyntax(err, source)
	}
	return nil
}

func (f *yamlFile) reportSyntax(err error, source []byte) {
	pos, message := Pos{File: f.name}, err.Error()
	if parts := syntaxError.FindStringSubmatch(message); parts != nil {
		pos.Line, _ = strconv.Atoi(parts[1])
		message = parts[2]
	}
	repair := "check the indentation, brackets and quotes here and just below"
	if bytes.Contains(source, []byte("\n\t")) {
		repair = "indent with spaces, not tabs"
	}
	f.problems.Add(pos, "not valid YAML: %s; %s", message, repair)
}

func (f *yamlFile) pos(n *yaml.Node) Pos { return Pos{f.name, n.Line, n.Column} }

func absent(n *yaml.Node) bool { return n == nil || n.Tag == "!!null" }

// is checks a node's kind. Aliases are refused, so nothing can expand.
func (f *yamlFile) is(n *yaml.Node, kind yaml.Kind, what, shape string) bool {
	switch {
	case absent(n):
	case n.Kind == yaml.AliasNode:
		f.problems.Add(f.pos(n), "YAML aliases are not supported; write %s out, or share fields through a value", what)
	case n.Kind != kind:
		f.problems.Add(f.pos(n), "%s must be %s", what, shape)
	default:
		return true
	}
	return false
}

// entries returns a mapping's entries in order, without repeats.
func (f *yamlFile) entries(n *yaml.Node, what string) []entry {
	if !f.is(n, yaml.MappingNode, what, `a mapping, with a "name: …" for each`) {
		return nil
	}
	var entries []entry
	lines := map[string]int{}
	for _, e := range f.rejoinSplitTypes(n) {
		key := e.key
		if key.Kind == yaml.AliasNode {
			f.is(key, yaml.ScalarNode, "the name", "text")
			continue
		}
		if len(key.Value) > maxWordBytes {
			f.problems.Add(f.pos(key), "the name %.40s… is over the limit of %d bytes; shorten it", key.Value, maxNameBytes)
			continue
		}
		if line, repeated := lines[key.Value]; repeated {
			f.problems.Add(f.pos(key), "%q is already in %s, on line %d; rename or remove one", key.Value, what, line)
			continue
		}
		lines[key.Value] = key.Line
		entries = append(entries, e)
	}
	return entries
}

// rejoinSplitTypes returns a mapping's entries. Between braces, YAML ends a
// value at the comma of map<K, V> and takes "V>" for the next key; that is
// reported, then undone so that it is reported only once.
func (f *yamlFile) rejoinSplitTypes(mapping *yaml.Node) []entry {
	var entries []entry
	for pair := range slices.Chunk(mapping.Content, 2) {
		e := entry{pair[0], pair[1]}
		if len(entries) > 0 && absent(e.value) && strings.HasSuffix(e.key.Value, ">") {
			if start := entries[len(entries)-1].value; strings.Count(start.Value, "<") > strings.Count(start.Value, ">") {
				start.Value += ", " + e.key.Value
				f.problems.Add(f.pos(start), "inside {…}, YAML splits this type at its comma; quote it: %.200q", start.Value)
				continue
			}
		}
		entries = append(entries, e)
	}
	return entries
}

// items returns the words in a list.
func (f *yamlFile) items(n *yaml.Node, what, shape string) []*yaml.Node {
	if !f.is(n, yaml.SequenceNode, what, shape) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.Content), func(item *yaml.Node) bool {
		// A name such as Null is a word here, whatever YAML takes it for.
		isWord := item.Kind == yaml.ScalarNode && item.Value != ""
		return !isWord && !f.is(item, yaml.ScalarNode, what, shape)
	})
}

// expand turns the shorthand "name: x" into "name: {key: x}".
func (e entry) expand(key string) entry {
	if absent(e.value) || e.value.Kind != yaml.ScalarNode {
		return e
	}
	return entry{e.key, &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Value: key}, e.value}}}
}

// listAsMapping turns the shorthand "[a, b: 2]" into "{a: , b: 2}".
func listAsMapping(n *yaml.Node) *yaml.Node {
	if n == nil || n.Kind != yaml.SequenceNode {
		return n
	}
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	for _, item := range n.Content {
		if item.Kind == yaml.MappingNode {
			mapping.Content = append(mapping.Content, item.Content...)
		} else {
			mapping.Content = append(mapping.Content, item, &yaml.Node{Tag: "!!null"})
		}
	}
	return mapping
}

// section reads e's value as a mapping with only the given keys. It reports
// false if the value has another shape.
func (f *yamlFile) section(e entry, what, example string, keys ...string) (section, bool) {
	s := section{owner: e.key, values: map[string]*yaml.Node{}}
	if !absent(e.value) && !f.is(e.value, yaml.MappingNode, what, "a mapping, like "+example) {
		return s, false
	}
	for _, item := range f.entries(e.value, what) {
		if !slices.Contains(keys, item.key.Value) {
			f.problems.Add(f.pos(item.key), "unknown key %q in %s; %s", item.key.Value, what, Suggest(item.key.Value, keys))
			continue
		}
		s.values[item.key.Value] = item.value
	}
	return s, true
}

// require returns a key's value, or nil after reporting that it is missing.
func (f *yamlFile) require(s section, key, what, example string) *yaml.Node {
	if absent(s.values[key]) {
		f.problems.Add(f.pos(s.owner), "%s has no %s; add \"%s: %s\"", what, key, key, example)
		return nil
	}
	return s.values[key]
}

func (f *yamlFile) text(n *yaml.Node, what string) string {
	if !f.is(n, yaml.ScalarNode, what, "text") {
		return ""
	}
	return strings.TrimSpace(n.Value)
}

func (f *yamlFile) boolean(n *yaml.Node, what string) bool {
	word := strings.ToLower(f.text(n, what))
	if word != "" && word != "true" && word != "false" {
		f.problems.Add(f.pos(n), "%s is %.80q; write true or false", what, n.Value)
	}
	return word == "true"
}

func (f *yamlFile) integer(n *yaml.Node, what string, lowest, highest int64) (int64, bool) {
	if !f.is(n, yaml.ScalarNode, what, "a number") {
		return 0, false
	}
	v, err := strconv.ParseInt(n.Value, 10, 64)
	if err != nil || v < lowest || v > highest {
		f.problems.Add(f.pos(n), "%s is %q; it must be a whole number from %d to %d", what, n.Value, lowest, highest)
		return 0, false
	}
	return v, true
}
