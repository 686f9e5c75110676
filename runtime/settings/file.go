package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/model"
)

const maxFileBytes = 1 << 20

func fillFromFile(flags *pflag.FlagSet, path string) error {
	text, err := vfs.ReadStart(path, maxFileBytes+1)
	if len(text) > maxFileBytes {
		err = fmt.Errorf("%s is over the limit of 1 MiB", path)
	}
	if err != nil {
		return Explain(flags, fmt.Errorf("--config: %w", err))
	}
	entries, err := parse(text)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	f := file{flags: flags, path: path, lines: map[string]int{}}
	var problems []error
	for entry := range slices.Chunk(entries, 2) {
		problems = append(problems, f.apply(entry[0], entry[1]))
	}
	const shown = 10
	problems = slices.DeleteFunc(problems, func(err error) bool { return err == nil })
	return errors.Join(problems[:min(len(problems), shown)]...)
}

// parse returns keys and values by turns.
func parse(text []byte) ([]*yaml.Node, error) {
	var entries []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return entries, nil
		} else if err != nil {
			return nil, err
		}
		switch root := document.Content[0]; {
		case isNull(root):
		case root.Kind != yaml.MappingNode:
			return nil, fmt.Errorf(`line %d: expected lines of "flag: value"`, root.Line)
		case entries != nil:
			return nil, fmt.Errorf("line %d: a second document; the file may have only one", root.Line)
		default:
			entries = root.Content
		}
	}
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

type file struct {
	flags *pflag.FlagSet
	path  string
	lines map[string]int // of the keys so far
}

func (f *file) at(node *yaml.Node) string { return fmt.Sprintf("%s:%d", f.path, node.Line) }

func (f *file) apply(key, value *yaml.Node) error {
	name := strings.ReplaceAll(strings.ToLower(resolve(key).Value), "_", "-")
	flag := f.flags.Lookup(name)
	switch {
	case !slices.Contains(settable(f.flags), flag):
		return fmt.Errorf("%s: unknown key %.40q; %s", f.at(key), key.Value, model.Suggest(name, names(f.flags, "")))
	case name == configFlag:
		return fmt.Errorf("%s: one file cannot name another", f.at(key))
	case f.lines[name] != 0:
		return fmt.Errorf("%s: %s is already set on line %d", f.at(key), name, f.lines[name])
	}
	f.lines[name] = key.Line
	items := []*yaml.Node{value}
	if list := resolve(value); list.Kind == yaml.SequenceNode && repeats(flag) {
		items = list.Content
	}
	overridden := flag.Changed
	for _, item := range items {
		switch scalar := resolve(item); {
		case scalar.Kind != yaml.ScalarNode:
			return fmt.Errorf("%s: %s takes a single value here; put it in quotes if it starts with a bracket", f.at(item), name)
		case isNull(scalar):
			return fmt.Errorf("%s: %s has no value", f.at(key), name)
		case !overridden:
			if err := set(f.flags, flag, scalar.Value, f.at(item)); err != nil {
				return err
			}
		}
	}
	return nil
}
