package topology

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tandem-platform/tandem/model"
)

const maxEntries = 256 // in a mapping or a list, which bounds what aliases can expand to

// reader takes values out of a file's YAML, and notes what does not fit.
type reader struct {
	path     string
	problems model.Problems
}

// entry is a key of a mapping, with its value.
type entry struct {
	name  string
	pos   model.Pos
	value *yaml.Node
}

var syntaxError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)

// document returns the file's one document, whose value is nil after a mistake.
func (r *reader) document(text []byte) entry {
	whole := entry{name: "the file", pos: model.Pos{File: r.path, Line: 1}}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && whole.value == nil:
			r.problems.Add(whole.pos, `the file is empty; start it with "apps:"`)
			return whole
		case errors.Is(err, io.EOF):
			return whole
		case err != nil:
			r.reportSyntax(err)
			return entry{}
		case isNull(document.Content[0]):
		case whole.value != nil:
			r.problems.Add(r.pos(&document), "a second YAML document starts here; a file holds one")
			return entry{}
		default:
			whole.value = document.Content[0]
		}
	}
}

func (r *reader) reportSyntax(err error) {
	pos, message := model.Pos{File: r.path}, err.Error()
	if parts := syntaxError.FindStringSubmatch(message); parts != nil {
		pos.Line, _ = strconv.Atoi(parts[1])
		message = parts[2]
	}
	r.problems.Add(pos, "not valid YAML: %s; check the brackets and quotes, and indent with spaces", message)
}

func (r *reader) pos(n *yaml.Node) model.Pos { return model.Pos{File: r.path, Line: n.Line} }

func isNull(n *yaml.Node) bool { return n.ShortTag() == "!!null" }

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// entries returns a mapping's entries in order, each key in the spelling that spell gives it.
func (r *reader) entries(of entry, example string, spell func(string) string) (entries []entry) {
	switch {
	case isNull(of.value):
		return nil
	case of.value.Kind != yaml.MappingNode:
		r.problems.Add(of.pos, "%s must be a mapping, like %s", of.name, example)
		return nil
	case len(of.value.Content) > 2*maxEntries:
		r.problems.Add(of.pos, "%s is over the limit of %d entries", of.name, maxEntries)
		return nil
	}
	for pair := range slices.Chunk(of.value.Content, 2) {
		e := entry{spell(resolve(pair[0]).Value), r.pos(pair[0]), resolve(pair[1])}
		if i := slices.IndexFunc(entries, func(earlier entry) bool { return earlier.name == e.name }); i >= 0 {
			r.problems.Add(e.pos, "%.40q is already on line %d; remove one", e.name, entries[i].pos.Line)
		} else if !plainName.MatchString(e.name) {
			r.problems.Add(e.pos, `%.40q cannot be a name; use up to 64 letters, digits, "-" and "_"`, e.name)
		} else {
			entries = append(entries, e)
		}
	}
	return entries
}

// plainName is safe as a folder's name, as a flag's, and on a terminal.
var plainName = regexp.MustCompile(`^[\pL\d_][\pL\d_-]{0,63}$`)

// keyword spells a key as a node's --config file does.
func keyword(key string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(key, "--")), "_", "-")
}

func (r *reader) unknown(e entry, known ...string) {
	r.problems.Add(e.pos, "unknown key %q; %s", e.name, model.Suggest(e.name, known))
}

// text returns a single value, or "" after a mistake.
func (r *reader) text(e entry) string {
	text := strings.TrimSpace(e.value.Value)
	if e.value.Kind != yaml.ScalarNode {
		r.problems.Add(e.pos, "%s takes a single value here", e.name)
	} else if isNull(e.value) || text == "" {
		r.problems.Add(e.pos, "%s has no value", e.name)
		return ""
	}
	return text
}

// texts returns a list's items, or a single value as a list of one.
func (r *reader) texts(e entry) (texts []string) {
	if e.value.Kind != yaml.SequenceNode {
		return []string{r.text(e)}
	} else if len(e.value.Content) > maxEntries {
		r.problems.Add(e.pos, "%s is over the limit of %d items", e.name, maxEntries)
		return nil
	}
	for _, item := range e.value.Content {
		texts = append(texts, r.text(entry{e.name, r.pos(item), resolve(item)}))
	}
	return texts
}

var truths = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

func (r *reader) boolean(e entry) bool {
	text := r.text(e)
	truth, known := truths[strings.ToLower(text)]
	if !known && text != "" {
		r.problems.Add(e.pos, "%s is %.40q; write true or false", e.name, text)
	}
	return truth
}
