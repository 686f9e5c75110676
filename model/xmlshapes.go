package model

import (
	"slices"
	"strings"
)

// X Platform lets one entity be used in several ways: in maps with different
// keys, in a queue, inside a message. In a schema each of those is a type of its
// own. The first keeps the entity's name and id, and the others are its twins.

// shape is one way in which a message or an entity is used.
type shape struct {
	kind Kind // ValueKind, messageKind or EntityKind
	key  Type // of an entity in a map
	root bool
}

type shaped struct {
	shape
	name string
}

// suffix is what a twin of this shape has after its name.
func (s shape) suffix() string {
	switch {
	case s.kind == ValueKind:
		return "Value"
	case s.key.Kind == "":
		return "Item"
	}
	key := s.key.String()
	return "By" + strings.ToUpper(key[:1]) + key[1:]
}

// chooseShapes finds the files' roots and every type's shapes, and names them.
func (t *translator) chooseShapes(files []*file) {
	for _, f := range stateFiles(files) {
		if root := t.rootOf(f.xml); root != nil {
			f.root = root.schemaName
			t.need(root, shape{kind: EntityKind, root: true})
		}
	}
	for _, d := range t.decls {
		if d.kind != EnumKind && (d.kind != EntityKind || !d.used && d.shapes == nil) {
			t.need(d, t.declaredShape(d))
		}
	}
	// What is left is held only by cycles or unused collections, or is inlined.
	for _, d := range t.decls {
		if d.kind == EntityKind && d.shapes == nil {
			t.need(d, t.declaredShape(d))
		}
	}
	for _, d := range t.decls {
		t.nameShapes(d)
	}
}

// stateFiles returns the XML files whose root may become the model's.
func stateFiles(files []*file) []*file {
	candidates := []*file{files[len(files)-1]}
	for _, f := range files {
		if f.yaml != nil && !f.yaml.namesRoot() {
			candidates = append(candidates, f.imports...)
		}
	}
	return slices.DeleteFunc(candidates, func(f *file) bool { return f.xml == nil })
}

// rootOf returns the entity that is a file's state, or nil.
func (t *translator) rootOf(m *xmlModel) *xmlDecl {
	var unheld []*xmlDecl
	for _, visible := range slices.Concat(m.visible()...) {
		for _, d := range visible.decls {
			switch {
			case d.kind != EntityKind:
			case d.name == "Repository":
				return d
			case !d.used:
				unheld = append(unheld, d)
			}
		}
	}
	if len(unheld) == 1 || len(unheld) > 1 && unheld[0].model == m {
		return unheld[0]
	}
	return nil
}

// declaredShape is what d is when nothing asks for something else.
func (t *translator) declaredShape(d *xmlDecl) shape {
	s := shape{kind: d.kind}
	for _, f := range d.fields {
		if d.kind == EntityKind && f.isKey && f.Type.Kind.isSimpleKey() {
			s.key = f.Type
			break
		}
	}
	return s
}

// need notes that d is used in a shape, with all that follows from that, and
// returns the type of such a use. It has a name once nameShapes has run.
func (t *translator) need(d *xmlDecl, s shape) Type {
	for _, known := range d.shapes {
		if known.shape == s {
			return Type{Kind: s.kind, Name: known.name}
		}
	}
	d.shapes = append(d.shapes, shaped{shape: s})
	for _, f := range d.fields {
		t.finish(f.Type, s.kind)
	}
	return Type{Kind: s.kind}
}

func (t *translator) nameShapes(d *xmlDecl) {
	declared := t.declaredShape(d)
	rank := func(s shaped) int {
		return slices.Index([]bool{s.root, s.shape == declared && s.key.Kind != "", s.kind == d.kind, true}, true)
	}
	shapes := d.shapes
	slices.SortStableFunc(shapes, func(a, b shaped) int { return rank(a) - rank(b) })
	for i := range shapes {
		shapes[i].name = d.schemaName
		if i > 0 {
			shapes[i].name = t.typeNames.claim(legalName(d.xmlNode, d.schemaName+shapes[i].suffix()))
		}
	}
}

// finish turns a draft into the type of a field of a value, a message or an entity.
func (t *translator) finish(draft Type, owner Kind) Type {
	if owner != EntityKind {
		return t.finishValue(draft)
	}
	if name := draft.Entity(); name != "" {
		return t.finishHolder(draft, t.named[name])
	}
	if draft.Elem == nil {
		return t.finishValue(draft)
	}
	elem := t.finishValue(*draft.Elem)
	switch {
	case draft.Kind != SetKind:
		return Type{Kind: draft.Kind, Key: draft.Key, Elem: &elem}
	case elem.Kind.isSimpleKey():
		return Type{Kind: SetKind, Key: &elem}
	}
	return Type{Kind: ListKind, Elem: &elem}
}

// finishHolder is finish for a field through which one entity holds others.
func (t *translator) finishHolder(draft Type, held *xmlDecl) Type {
	kind, s := draft.Kind, shape{kind: EntityKind}
	switch kind {
	case EntityKind:
		return t.need(held, s)
	case MapKind:
		s.key = *draft.Key
	case SetKind:
		kind = MapKind
		s = t.declaredShape(held)
		if s.key.Kind == "" {
			kind = ListKind
		}
	}
	return Type{Kind: kind, Elem: new(t.need(held, s))}
}

// finishValue is finish for what is copied whole, where any collection is a list.
func (t *translator) finishValue(draft Type) Type {
	switch {
	case draft.Elem != nil:
		return Type{Kind: ListKind, Elem: new(t.finishValue(*draft.Elem))}
	case draft.Kind == ValueKind || draft.Kind == messageKind || draft.Kind == EntityKind:
		return t.need(t.named[draft.Name], shape{kind: ValueKind})
	}
	return draft
}

// addShaped puts one shape of d in the schema.
func (t *translator) addShaped(d *xmlDecl, s shaped) {
	st := &Struct{Decl: Decl{Name: s.name, Doc: d.doc(""), Pos: d.pos(), Retired: s.kind == messageKind && d.flag("retired")}}
	switch {
	case s.kind == ValueKind:
	case s.name == d.schemaName:
		st.ID = d.id()
	default:
		st.ID = derivedID(d.qualifiedName() + s.suffix())
	}
	names, ids := nameSet{}, map[uint16]bool{}
	for _, draft := range d.fields {
		f := draft.Field
		f.Name, f.Type = names.claim(draft.legalName), t.finish(draft.Type, s.kind)
		if ids[f.ID] {
			f.ID = 0 // shared fields may repeat an id
		}
		ids[f.ID] = true
		if st.Key == "" && draft.isKey && s.key.Kind != "" && draft.Type == s.key {
			st.Key = f.Name
		}
		st.Fields = append(st.Fields, f)
	}
	if st.Key == "" && s.key.Kind != "" {
		st.Key = names.claim("key")
		st.Fields = append(st.Fields, Field{Decl: Decl{Name: st.Key, Doc: "The key under which a map holds it.", Pos: st.Pos}, Type: s.key})
	}
	deriveFieldIDs(st.Fields)
	if t.declare(st.Name, s.kind, st.Pos) {
		t.addStruct(st, s.kind)
	}
}
