package model

import "math"

// maxFlattenedFields bounds the work that a small file can ask for by inlining
// large entities many times.
const maxFlattenedFields = 1 << 18

// xmlField is a field with its name as written, a draft Type, and the id that
// the file asks for, if any.
type xmlField struct {
	Field
	legalName string
	isKey     bool
}

// flatten returns the fields of a message or an entity, with those it inlines.
func (t *translator) flatten(d *xmlDecl) []xmlField {
	if d.read {
		return d.fields
	}
	d.reading = true
	var fields []xmlField
	positions := map[string]int{}
	for _, n := range d.children([]string{"field", "fieldRef", "inline"}, "fields") {
		for _, f := range t.expand(n) {
			i, repeated := positions[f.Name]
			switch {
			case !repeated:
				positions[f.Name], fields = len(fields), append(fields, f)
			case f.Type.Kind != "" && fields[i].Type.Kind != "" && f.Type.String() != fields[i].Type.String():
				n.report("%s already has a field %s of another type, from %s; rename one", d.name, f.Name, fields[i].Pos)
			default:
				fields[i].isKey = fields[i].isKey || f.isKey
			}
		}
	}
	if len(fields) > maxFields {
		d.report("%s has %d fields, over the limit of %d; group some into embedded entities", d.name, len(fields), maxFields)
		fields = nil
	}
	d.reading, d.read = false, true
	d.fields = fields
	return fields
}

// expand returns the fields that one element stands for.
func (t *translator) expand(n xmlNode) (fields []xmlField) {
	if t.fieldCount > maxFlattenedFields {
		return nil
	}
	switch n.Name {
	case "inline":
		fields = t.inline(n)
	case "fieldRef":
		fields = t.fieldRef(n)
	default:
		if n.require("name", "NAME") != "" {
			fields = []xmlField{t.field(n)}
		}
	}
	before := t.fieldCount
	t.fieldCount += len(fields)
	if before <= maxFlattenedFields && t.fieldCount > maxFlattenedFields {
		n.report("with what it inlines, the model has over %d fields; embed large entities instead", maxFlattenedFields)
	}
	return fields
}

func (t *translator) inline(n xmlNode) []xmlField {
	name := n.require("ref", "ENTITY")
	d := n.find(name, typesOf)
	switch {
	case name == "":
	case d == nil:
		n.report("there is no entity called %.80q; %s", name, t.suggestXML(n, name, typesOf))
	case d.kind == "" || d.kind == EnumKind:
		n.report("%s has no fields to inline; use <field> for it", name)
	case d.reading:
		n.report("inlining %s here makes it inline itself; remove one <inline> of the cycle", name)
	default:
		d.used = true
		return t.flatten(d)
	}
	return nil
}

func (t *translator) fieldRef(n xmlNode) []xmlField {
	name := n.require("ref", "FIELD")
	shared := n.find(name, fieldsOf)
	if shared == nil {
		if name != "" {
			n.report("there is no shared field called %.80q; %s", name, t.suggestXML(n, name, fieldsOf))
		}
		return nil
	}
	if shared.fields == nil {
		shared.fields = []xmlField{t.field(shared.xmlNode)}
	}
	return []xmlField{shared.fields[0].with(n)}
}

func (t *translator) field(n xmlNode) xmlField {
	return xmlField{Field: Field{Type: t.resolve(n, n.require("type", "String"))}}.with(n)
}

// with returns f, overridden by what a <field> or a <fieldRef> says.
func (f xmlField) with(n xmlNode) xmlField {
	if name := n.word("name"); name != "" {
		f.Name, f.legalName = name, legalName(n, name)
	}
	f.Doc, f.Pos = n.doc(f.Doc), n.pos()
	f.Retired = f.Retired || n.flag("retired")
	if n.Attr("isKey") != "" {
		f.isKey = n.flag("isKey")
	}
	// X Platform allows id 0, which here asks for a derived one.
	if id, ok := n.integer("id", 0, math.MaxUint16); ok {
		f.ID = uint16(id)
	}
	return f
}
