package model

import (
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
)

// yamlModel is a YAML file that has the outline of a model.
type yamlModel struct {
	yamlFile
	top section
}

var topLevelKeys = []string{"model", "doc", "imports", "strings", "enums", "values", "messages", "errors", "entities", "state", "channels"}

// parseYAML returns nil after reporting why source cannot be a model.
func parseYAML(name string, source []byte, problems *Problems) *yamlModel {
	f := yamlFile{name, problems}
	root := f.document(source)
	if root == nil {
		return nil
	}
	top, ok := f.section(entry{root, root}, "the model", `"model: NAME" followed by its sections`, topLevelKeys...)
	if !ok {
		return nil
	}
	return &yamlModel{f, top}
}

func (m *yamlModel) imports() []importRef {
	var refs []importRef
	for _, item := range m.items(m.top.values["imports"], "imports", "a list of files, like [shared.yaml]") {
		refs = append(refs, importRef{item.Value, m.pos(item)})
	}
	return refs
}

func (m *yamlModel) namesRoot() bool { return !absent(m.top.values["state"]) }

// yamlReader adds one YAML file to a schema.
type yamlReader struct {
	*yamlModel
	builder *builder
	file    *file
	types   map[Kind][]entry // the declarations whose names were free
}

// addYAML adds the YAML files among files, of which the last names the model.
func (b *builder) addYAML(files []*file) {
	// Names first, so that a type may be used above its declaration.
	var readers []*yamlReader
	for _, f := range files {
		if f.yaml != nil {
			r := &yamlReader{yamlModel: f.yaml, builder: b, file: f, types: map[Kind][]entry{}}
			r.declare("strings", InlineKind)
			r.declare("enums", EnumKind)
			r.declare("values", ValueKind)
			r.declare("messages", messageKind)
			r.declare("errors", errorKind)
			r.declare("entities", EntityKind)
			readers = append(readers, r)
		}
	}
	for _, r := range readers {
		model := r.read()
		if r.file == files[len(files)-1] {
			b.schema.Decl = model
			r.requireRoot()
		}
	}
}

func (r *yamlReader) declare(key string, kind Kind) {
	r.types[kind] = slices.DeleteFunc(r.entries(r.top.values[key], key), func(e entry) bool {
		return !r.builder.declare(e.key.Value, kind, r.pos(e.key))
	})
}

// read adds the file's declarations, and returns that of the model itself.
func (r *yamlReader) read() (model Decl) {
	if name := r.require(r.top, "model", "the file", "NAME"); name != nil {
		model = r.decl(name, r.top, identifier)
	}
	s := r.builder.schema
	for _, e := range r.types[InlineKind] {
		s.Strings = append(s.Strings, r.inline(e))
	}
	for _, e := range r.types[EnumKind] {
		s.Enums = append(s.Enums, r.enum(e))
	}
	for _, kind := range []Kind{ValueKind, messageKind, errorKind, EntityKind} {
		for _, e := range r.types[kind] {
			r.builder.addStruct(r.structure(e, kind), kind)
		}
	}
	for _, e := range r.entries(r.top.values["channels"], "channels") {
		s.Channels = append(s.Channels, r.channel(e, model.Name))
	}
	r.file.root = r.root()
	return model
}

// root returns the entity that the file names as its state, or else the one
// that its imports do.
func (r *yamlReader) root() string {
	if state := r.top.values["state"]; !absent(state) {
		if name := r.text(state, "state"); r.refers(state, name, EntityKind) {
			return name
		}
		return ""
	}
	root := ""
	for _, imported := range r.file.imports {
		switch {
		case root == "":
			root = imported.root
		case imported.root != "" && imported.root != root:
			return ""
		}
	}
	return root
}

// requireRoot is not for imported files, which may offer entities to others.
func (r *yamlReader) requireRoot() {
	if entities := r.types[EntityKind]; len(entities) > 0 && r.file.root == "" && !r.namesRoot() {
		first := entities[0].key
		r.problems.Add(r.pos(first), `there are entities but no root; add "state: %s" at the top level`, first.Value)
	}
}

// refers checks that name is declared as a message or an entity.
func (r *yamlReader) refers(at *yaml.Node, name string, kind Kind) bool {
	if r.builder.declared[name].kind != kind {
		repair := r.builder.suggest(name, func() []string { return r.builder.namesOf(kind) })
		r.problems.Add(r.pos(at), "there is no %s called %.80q; %s", kind, name, repair)
		return false
	}
	return true
}

type nameRule struct {
	pattern *regexp.Regexp
	allowed string
}

var (
	identifier  = nameRule{regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`), "letters, digits and _"}
	channelName = nameRule{regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]*$`), "letters, digits, - and _"}
)

func (r *yamlReader) decl(name *yaml.Node, s section, rule nameRule) Decl {
	if !rule.pattern.MatchString(name.Value) || len(name.Value) > maxNameBytes {
		r.problems.Add(r.pos(name), "%.80q cannot be a name; start with a letter, and use up to %d %s", name.Value, maxNameBytes, rule.allowed)
	}
	return Decl{
		Name:    name.Value,
		Doc:     r.text(s.values["doc"], "doc"),
		Pos:     r.pos(name),
		Retired: r.boolean(s.values["retired"], "retired"),
		Was:     r.formerName(s.values["was"]),
	}
}

func (r *yamlReader) formerName(was *yaml.Node) string {
	if absent(was) || !r.is(was, yaml.ScalarNode, "was", "the name that this had before") {
		return ""
	}
	return r.decl(was, section{}, identifier).Name
}
