package model

import (
	"slices"
	"strings"
)

// The Types in this file are drafts: a message or an entity appears as it was
// declared, and every map has a Key. See xmlshapes.go for what they become.

// xmlChar is Java's char.
const xmlChar = Uint16

var xmlScalars = map[string]Kind{
	"boolean": Bool, "bool": Bool, "byte": Int8, "char": xmlChar, "character": xmlChar,
	"short": Int16, "integer": Int32, "int": Int32, "long": Int64, "float": Float32, "double": Float64,
	"string": Text, "xstring": Text, "currency": Text, "date": Time, "timestamp": Time, "instant": Time,
	"duration": Duration, "uuid": UUID, "bigdecimal": Decimal, "decimal": Decimal,
}

// xmlScalar returns the built-in type with some spelling of a name, or "".
func xmlScalar(name string) Kind {
	if strings.HasPrefix(name, "java.") {
		name = name[strings.LastIndex(name, ".")+1:]
	}
	return xmlScalars[strings.ToLower(name)]
}

// resolve reads a type's spelling. After a mistake it returns the zero Type.
func (t *translator) resolve(at xmlNode, spelling string) Type {
	if spelling == "" {
		return Type{}
	}
	if elem, isArray := strings.CutSuffix(spelling, "[]"); isArray {
		return arrayOf(at, t.resolve(at, strings.TrimSpace(elem)))
	}
	// An alias may take the name of the built-in type that it stands for.
	d, scalar := at.find(spelling, typesOf), xmlScalar(spelling)
	switch {
	case scalar != "" && (d == nil || d.Element == at.Element):
		return Type{Kind: scalar}
	case d == nil:
		at.report("unknown type %.80q; %s", spelling, t.suggestXML(at, spelling, typesOf, xmlScalarNames...))
		return Type{}
	}
	d.used = true
	return t.typeOf(d)
}

var xmlScalarNames = []string{"String", "Boolean", "Byte", "Char", "Short", "Integer", "Long", "Float", "Double", "Date", "UUID", "Currency", "BigDecimal"}

func arrayOf(at xmlNode, elem Type) Type {
	if elem.Kind == Int8 {
		return Type{Kind: Bytes}
	}
	return containerOf(at, ListKind, nil, elem)
}

func containerOf(at xmlNode, kind Kind, key *Type, elem Type) Type {
	depth := 1
	for inner := elem.Elem; inner != nil; inner = inner.Elem {
		depth++
	}
	if depth > maxNesting {
		at.report("the type is nested more than %d deep; flatten it", maxNesting)
	} else if kind != "" && elem.Kind != "" {
		return Type{Kind: kind, Key: key, Elem: &elem}
	}
	return Type{}
}

// typeOf returns the type that a declaration's name stands for.
func (t *translator) typeOf(d *xmlDecl) Type {
	if d.kind != "" {
		return Type{Kind: d.kind, Name: d.schemaName}
	}
	if d.read {
		return d.alias
	}
	if d.reading {
		d.report("%s is defined by itself; base it on another type", d.name)
		return Type{}
	}
	d.reading = true
	if d.Name == "collection" {
		d.alias = t.collection(d)
	} else {
		d.alias = t.resolve(d.xmlNode, d.require("base", "String"))
	}
	d.reading, d.read = false, true
	return d.alias
}

func (t *translator) collection(d *xmlDecl) Type {
	is := d.require("is", "StringMap")
	kind, key := collectionKind(is)
	if kind == "" && is != "" {
		d.report("unknown sort of collection %.80q; %s", is, Suggest(is, commonCollections))
	}
	return containerOf(d.xmlNode, kind, key, t.resolve(d.xmlNode, d.require("contains", "ENTITY")))
}

var commonCollections = []string{"StringMap", "LongMap", "IntMap", "ShortMap", "ByteMap", "CharMap", "Queue", "Set", "List"}

// collectionKind reads names such as Queue and LongMap. It returns "" for others.
func collectionKind(is string) (kind Kind, key *Type) {
	is = strings.ToLower(is)
	if slices.Contains([]Kind{QueueKind, SetKind, ListKind}, Kind(is)) {
		return Kind(is), nil
	}
	keyName, isMap := strings.CutSuffix(is, "map")
	keyKind := xmlScalar(keyName)
	switch keyKind {
	case Bool:
		keyKind = Uint8
	case Float32, Float64:
		keyKind = Decimal
	}
	if !isMap || keyKind == "" {
		return "", nil
	}
	return MapKind, &Type{Kind: keyKind}
}
