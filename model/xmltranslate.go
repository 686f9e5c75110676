package model

import (
	"cmp"
	"path/filepath"
	"strings"
)

// translator adds a model's XML files to its schema. It takes them together,
// because what an entity has to be depends on every use of it.
type translator struct {
	*builder
	models    []*xmlModel
	decls     []*xmlDecl          // those that the schema declares
	named     map[string]*xmlDecl // the same, by schema name
	typeNames nameSet

	fieldCount int // in all the flattened declarations
}

// addXML adds the XML files among files, of which the last names the model.
func (b *builder) addXML(files []*file) {
	t := &translator{builder: b, named: map[string]*xmlDecl{}, typeNames: nameSet{}}
	for _, f := range files {
		if f.xml != nil {
			for _, imported := range f.imports {
				f.xml.imports = append(f.xml.imports, imported.xml)
			}
			t.models = append(t.models, f.xml)
		}
	}
	top := files[len(files)-1].xml
	t.assignNames(top)
	for _, m := range t.models {
		for _, d := range m.decls {
			t.read(d)
		}
	}
	t.chooseShapes(files)
	for _, d := range t.decls {
		for _, s := range d.shapes {
			t.addShaped(d, s)
		}
	}
	if top != nil {
		t.standAlone(top)
	}
}

func (t *translator) read(d *xmlDecl) {
	switch {
	case d.kind == "":
		t.typeOf(d) // for its mistakes, even if nothing uses it
	case d.kind != EnumKind:
		t.flatten(d)
	case t.declare(d.schemaName, EnumKind, d.pos()):
		t.schema.Enums = append(t.schema.Enums, xmlEnum(d))
	}
}

// standAlone supplies what an app needs and the XML language cannot say.
func (t *translator) standAlone(m *xmlModel) {
	stem := strings.TrimSuffix(filepath.Base(m.path), filepath.Ext(m.path))
	name := legalName(m.top, cmp.Or(m.namespace, m.top.word("name"), stem))
	s := t.schema
	s.Decl, s.Namespace = Decl{Name: name, Doc: m.top.doc(""), Pos: m.top.pos()}, m.namespace
	if len(s.Messages) == 0 {
		return
	}
	for _, name := range []string{"in", "out"} {
		channel := &Channel{Decl: Decl{Name: name, Pos: s.Pos}, ID: derivedID(name), Model: s.Name, Messages: namesOf(s.Messages)}
		s.Channels = append(s.Channels, channel)
	}
}
