package model

import (
	"maps"
	"slices"
	"strings"
)

// xmlScope picks one of a file's two sets of names.
type xmlScope func(*xmlModel) map[string]*xmlDecl

func typesOf(m *xmlModel) map[string]*xmlDecl  { return m.types }
func fieldsOf(m *xmlModel) map[string]*xmlDecl { return m.fields }

// visible returns the file, then what it imports, then what those import, and so on.
func (m *xmlModel) visible() [][]*xmlModel {
	if m.levels != nil {
		return m.levels
	}
	seen := map[*xmlModel]bool{m: true}
	for level := []*xmlModel{m}; len(level) > 0; {
		m.levels = append(m.levels, level)
		var next []*xmlModel
		for _, importer := range level {
			for _, imported := range importer.imports {
				if !seen[imported] {
					seen[imported], next = true, append(next, imported)
				}
			}
		}
		level = next
	}
	return m.levels
}

// find returns the nearest declaration with a plain or qualified name, or nil.
func (n xmlNode) find(name string, scope xmlScope) *xmlDecl {
	namespace, qualified := "", false
	if dot := strings.LastIndex(name, "."); dot >= 0 {
		namespace = name[:dot]
		name = name[dot+1:]
		qualified = true
	}
	if namespace == "this" {
		return scope(n.model)[name]
	}
	for _, level := range n.model.visible() {
		var found *xmlDecl
		for _, other := range level {
			switch d := scope(other)[name]; {
			case d == nil || qualified && other.namespace != namespace:
			case found == nil:
				found = d
			case found.model.namespace != other.namespace:
				n.report("%s could be %s or %s; write one of those", name, found.qualifiedName(), d.qualifiedName())
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}

func (t *translator) suggestXML(at xmlNode, name string, scope xmlScope, builtIn ...string) string {
	return t.suggest(name, func() []string {
		var names []string
		for _, m := range slices.Concat(at.model.visible()...) {
			for _, known := range slices.Sorted(maps.Keys(scope(m))) {
				if strings.Contains(name, ".") {
					known = scope(m)[known].qualifiedName()
				}
				names = append(names, known)
			}
		}
		return append(names, builtIn...)
	})
}
