package shipping

import (
	"fmt"
	"go/types"
	"regexp"
	"strings"
)

// exports lists a package's API, one fact to a line, so that an addition changes no other line.
type exports struct {
	pkg   *types.Package
	lines []string
}

func exportsOf(pkg *types.Package) []string {
	e := exports{pkg: pkg}
	for _, name := range pkg.Scope().Names() {
		if object := pkg.Scope().Lookup(name); object.Exported() {
			e.object(object)
		}
	}
	return e.lines
}

func (e *exports) add(format string, args ...any) {
	e.lines = append(e.lines, strings.TrimSpace(strings.TrimPrefix(e.pkg.Path(), module+"/")+": "+fmt.Sprintf(format, args...)))
}

func (e *exports) object(object types.Object) {
	switch o := object.(type) {
	case *types.Const:
		e.add("%s const %s = %s", o.Name(), e.spell(o.Type()), o.Val().ExactString())
	case *types.Var:
		e.add("%s var %s", o.Name(), e.spell(o.Type()))
	case *types.Func:
		e.add("%s %s", o.Name(), e.spell(o.Type()))
	case *types.TypeName:
		if alias, ok := o.Type().(*types.Alias); ok {
			e.add("%s = %s", e.spell(alias), e.spell(alias.Rhs()))
		} else {
			e.declaration(o)
		}
		e.members(o.Name(), o.Type())
	}
}

func (e *exports) declaration(o *types.TypeName) {
	// An interface is one line: another method breaks those who implement it.
	if _, isStruct := o.Type().Underlying().(*types.Struct); !isStruct {
		e.add("%s type %s", e.spell(o.Type()), e.spell(o.Type().Underlying()))
		return
	}
	if e.add("%s struct", e.spell(o.Type())); types.Comparable(o.Type()) {
		e.add("%s is comparable", o.Name())
	}
}

func (e *exports) members(name string, t types.Type) {
	e.fields(name, t)
	ofValue := types.NewMethodSet(t)
	for selection := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if method := selection.Obj(); method.Exported() && ofValue.Lookup(nil, method.Name()) != nil {
			e.add("%s.%s %s", name, method.Name(), e.spell(method.Type()))
		} else if method.Exported() {
			e.add("%s.%s (of a pointer) %s", name, method.Name(), e.spell(method.Type()))
		}
	}
}

// fields includes tags, since they name the keys of JSON that scripts read.
func (e *exports) fields(name string, t types.Type) {
	s, isStruct := t.Underlying().(*types.Struct)
	for i := 0; isStruct && i < s.NumFields(); i++ {
		if field := s.Field(i); field.Exported() {
			e.add("%s.%s field %s %s", name, field.Name(), e.spell(field.Type()), s.Tag(i))
		} else if field.Embedded() {
			e.fields(name, field.Type())
		}
	}
}

// parameterName matches where go/types writes one: a word and a space, after "(" or ", ".
var parameterName = regexp.MustCompile(`(\(|, )[a-z_#]\w* `)

// loneResult matches the brackets that are left around a result whose name has been taken out.
var loneResult = regexp.MustCompile(`\) \(([^,()]*)\)$`)

// spell leaves out the names of parameters, which no caller depends on.
func (e *exports) spell(t types.Type) string {
	text := types.TypeString(t, func(other *types.Package) string {
		if other == e.pkg {
			return ""
		}
		return strings.TrimPrefix(other.Path(), module+"/")
	})
	text = parameterName.ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasSuffix(match, "(chan ") || match == ", chan " {
			return match
		}
		return parameterName.ReplaceAllString(match, "$1")
	})
	return loneResult.ReplaceAllString(text, ") $1")
}
