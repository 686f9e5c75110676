package model

import (
	"errors"
	"math"
	"path/filepath"
	"strings"

	"github.com/tandem-platform/tandem/model/internal/xmltree"
)

// An XML model, in X Platform's modeling language, becomes a schema in steps.
// This file indexes each file's declarations, and xmltranslate.go runs the rest:
//
//	xmlnames.go   gives them names that are legal and distinct
//	xmlfields.go  flattens inline and shared fields, and resolves their types
//	xmlshapes.go  decides which values and entities each one has to be

// xmlModel is one XML file.
type xmlModel struct {
	path     string
	problems *Problems
	top      xmlNode

	namespace      string
	importRefs     []importRef
	imports        []*xmlModel
	levels         [][]*xmlModel // kept by visible
	defaultFactory int64
	decls          []*xmlDecl // the types, in order
	types, fields  map[string]*xmlDecl
}

// xmlDecl is an enum, alias, message, entity or collection, or a shared field.
type xmlDecl struct {
	xmlNode
	name       string // as written
	schemaName string
	kind       Kind // "" for what the schema does not declare

	// The translator reads each declaration once, however often it is used.
	reading, read bool       // meeting it again while reading it is a cycle
	fields        []xmlField // of a message or an entity, with those it inlines; or the one shared field
	alias         Type       // what an alias or a collection stands for

	used   bool // by a field, an inline or a collection
	shapes []shaped
}

func (d *xmlDecl) qualifiedName() string {
	return strings.TrimPrefix(d.model.namespace+"."+d.name, ".")
}

func isXMLModel(root *xmltree.Element) bool {
	return root.Name == "model" && (root.Namespace == "" || strings.Contains(root.Namespace, "adml"))
}

// parseXML returns nil after reporting why source cannot be a model.
func parseXML(path string, source []byte, problems *Problems) *xmlModel {
	root, err := xmltree.Parse(source)
	if syntax, ok := errors.AsType[*xmltree.Error](err); ok {
		problems.Add(Pos{path, syntax.Line, syntax.Column}, "not valid XML: %s; %s", syntax.Reason, syntaxRepair(syntax.Reason))
		return nil
	}
	m := &xmlModel{path: path, problems: problems, types: map[string]*xmlDecl{}, fields: map[string]*xmlDecl{}}
	m.top = xmlNode{root, m}
	if !isXMLModel(root) {
		m.top.report(`this is not a model; one starts with <model xmlns="http://www.neeveresearch.com/schema/x-adml">`)
		return nil
	}
	m.namespace = m.top.word("namespace")
	m.index()
	return m
}

func syntaxRepair(reason string) string {
	switch {
	case strings.Contains(reason, "character entity"):
		return "write & as &amp;, and write out what a DOCTYPE declares, which is never expanded"
	case strings.Contains(reason, "UTF-8"), strings.Contains(reason, "encoding"):
		return `save the file as UTF-8, or name its encoding in <?xml version="1.0" encoding="…"?>`
	}
	return "check the tags and quotes here and just above"
}

func (m *xmlModel) index() {
	var factories []int64
	for _, n := range m.top.children(
		[]string{"import", "factory", "enum", "type", "field", "message", "entity", "collection"},
		"imports", "factories", "enumerations", "types", "fields", "messages", "entities", "collections",
	) {
		switch n.Name {
		case "import":
			if path := n.require("model", "FILE"); path != "" {
				m.importRefs = append(m.importRefs, importRef{path, n.pos()})
			}
		case "factory":
			id, _ := factoryID(n, "id")
			factories = append(factories, id)
		case "field":
			declareXML(n, m.fields)
		default:
			if d := declareXML(n, m.types); d != nil {
				m.decls = append(m.decls, d)
			}
		}
	}
	if id, ok := factoryID(m.top, "defaultFactoryId"); ok {
		m.defaultFactory = id
	} else if len(factories) == 1 {
		m.defaultFactory = factories[0]
	}
}

// factoryID allows the negative ids of X Platform's own models.
func factoryID(n xmlNode, attr string) (int64, bool) {
	return n.integer(attr, math.MinInt16, math.MaxUint16)
}

func declareXML(n xmlNode, scope map[string]*xmlDecl) *xmlDecl {
	d := &xmlDecl{xmlNode: n, name: n.require("name", "NAME")}
	if d.name == "" {
		return nil
	}
	if earlier := scope[d.name]; earlier != nil {
		n.report("%s is also declared at %s; rename one", d.name, earlier.pos())
		return nil
	}
	switch {
	case n.Name == "enum":
		d.kind = EnumKind
	case n.Name == "message":
		d.kind = messageKind
	case n.Name == "entity" && (n.flag("asEmbedded") || n.flag("asField")):
		d.kind = ValueKind
	case n.Name == "entity":
		d.kind = EntityKind
	}
	scope[d.name] = d
	return d
}

// id returns a message's or an entity's id.
func (d *xmlDecl) id() uint32 {
	factory, ok := factoryID(d.xmlNode, "factoryid")
	if !ok {
		factory = d.model.defaultFactory
	}
	if id, ok := d.integer("id", 0, math.MaxUint16); ok && (factory != 0 || id != 0) {
		return uint32(factory)<<16 | uint32(id)
	}
	return derivedID(d.qualifiedName())
}

// impliedRoot returns the folder that the file's namespace starts from, such as
// models for models/com/example/state.xml in com.example, or "".
func (m *xmlModel) impliedRoot() string {
	first, _, _ := strings.Cut(m.namespace, ".")
	root := filepath.Dir(m.path)
	dir, err := filepath.Abs(root)
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		root = filepath.Join(root, "..")
		if filepath.Base(dir) == first {
			return root
		}
	}
	return ""
}
