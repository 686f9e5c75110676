package codegen

import (
	"go/ast"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/model"
)

// directive is what may follow //tandem:, with the signatures that its method may have.
type directive struct {
	signatures []string // in which MESSAGE, REPLY, ANSWER, ENTITY and ENTITYView stand for any named type
	add        func(d *discovery, m annotated)
}

const (
	plainHandler    = "(tx *app.Tx, m *MESSAGE) error"
	replyingHandler = "(tx *app.Tx, m *MESSAGE) (*REPLY, error)"
)

var directives = map[string]directive{
	"handler":   {[]string{plainHandler, replyingHandler}, func(d *discovery, m annotated) { d.addHandler(m, "") }},
	"query":     {[]string{replyingHandler}, func(d *discovery, m annotated) { d.addHandler(m, "Query") }},
	"command":   {[]string{plainHandler, replyingHandler}, func(d *discovery, m annotated) { d.addHandler(m, "Command") }},
	"effect":    {[]string{"(ctx context.Context, e app.Effect, m *MESSAGE) (*ANSWER, error)", "(ctx context.Context, e app.Effect, m *MESSAGE) error"}, (*discovery).addEffect},
	"answer":    {[]string{"(tx *app.Tx, m *MESSAGE, answer *ANSWER, err error) error", "(tx *app.Tx, m *MESSAGE, err error) error"}, (*discovery).addAnswer},
	"derive":    {[]string{"(e ENTITYView, deleted bool)"}, (*discovery).addDerive},
	"migrate":   {[]string{"(e ENTITY) error"}, (*discovery).addMigration},
	"prefetch":  {[]string{"(m *MESSAGE, e ENTITYView)"}, func(_ *discovery, m annotated) { m.app.prefetchHooks = append(m.app.prefetchHooks, m) }},
	"start":     {[]string{"(tx *app.Tx) error"}, func(_ *discovery, m annotated) { m.app.Start = append(m.app.Start, m.name) }},
	"role":      {[]string{"(role app.Role)"}, func(_ *discovery, m annotated) { m.app.Role = append(m.app.Role, m.name) }},
	"unhandled": {[]string{"(tx *app.Tx, m app.Unhandled) error"}, (*discovery).addUnhandled},
}

// annotated is a method with a directive, and a signature that suits it.
type annotated struct {
	app     *appView
	name    string
	pos     model.Pos
	in, out []typeName
	options []string // the words after the directive
}

// The compiler ignores a directive that is slightly wrong, so anything like one is looked at.
var directiveLike = regexp.MustCompile(`(?i)^/[/*]\s*tandem\s*:\s*(\w+)(?:\s+\w+=\S*)*\s*(\*/)?$|^//tandem:(\w*)`)

func (d *discovery) inspect(file *ast.File) {
	documented := map[*ast.CommentGroup]*ast.FuncDecl{}
	for _, decl := range file.Decls {
		if function, ok := decl.(*ast.FuncDecl); ok {
			documented[function.Doc] = function
		}
	}
	for _, group := range file.Comments {
		for _, comment := range group.List {
			match := directiveLike.FindStringSubmatch(comment.Text)
			if match == nil {
				continue
			}
			name := strings.ToLower(match[1] + match[3])
			pos, function := d.pos(comment.Pos()), documented[group]
			words := strings.Fields(comment.Text)
			hasOptions := name == "effect" || name == "migrate"
			switch _, known := directives[name]; {
			case !known:
				d.problems.Add(pos, "unknown directive %q; %s", name, model.Suggest(name, slices.Sorted(maps.Keys(directives))))
			case words[0] != "//tandem:"+name && hasOptions:
				d.problems.Add(pos, "write this as //tandem:%s, with no spaces before its options", name)
			case words[0] != "//tandem:"+name, len(words) > 1 && !hasOptions:
				d.problems.Add(pos, "write this as //tandem:%s, with no spaces and nothing after it", name)
			case function == nil || function.Recv.NumFields() != 1:
				d.problems.Add(pos, "//tandem:%s must be directly above a method, with no blank line between", name)
			default:
				d.addMethod(file, function, name, words[1:])
			}
		}
	}
}

func (d *discovery) addMethod(file *ast.File, function *ast.FuncDecl, name string, options []string) {
	m := annotated{name: function.Name.Name, pos: d.pos(function.Name.Pos()), in: d.typesOf(file, function.Type.Params), out: d.typesOf(file, function.Type.Results)}
	m.options = options
	directive, receiver := directives[name], d.typesOf(file, function.Recv)[0]
	switch {
	case !slices.ContainsFunc(directive.signatures, m.fits):
		d.problems.Add(m.pos, "a //tandem:%s method must look like %s%s", name, m.name, strings.Join(directive.signatures, " or "+m.name))
	case receiver.name == "":
		d.problems.Add(receiver.pos, "handlers cannot be methods of a generic type")
	default:
		m.app = d.appOf(receiver.name)
		directive.add(d, m)
	}
}

var signatureType = regexp.MustCompile(`([*\w.]+)(?:[,)]|$)`)

func (m annotated) fits(signature string) bool {
	list := func(text string, have []typeName) bool {
		return slices.EqualFunc(signatureType.FindAllStringSubmatch(text, -1), have, func(want []string, t typeName) bool { return t.is(want[1]) })
	}
	in, out, _ := strings.Cut(signature, ")")
	return list(in, m.in) && list(out, m.out)
}

// typeName is a named type: where it is from, and whether it is pointed to.
type typeName struct {
	importPath, name string // both empty if it is some other sort of type
	pointer          bool
	pos              model.Pos
}

func (t typeName) is(spelling string) bool {
	name, pointer := strings.CutPrefix(spelling, "*")
	switch fromApp, isFromApp := strings.CutPrefix(name, "app."); {
	case pointer != t.pointer:
		return false
	case isFromApp:
		return t.name == fromApp && t.importPath == module+"runtime/app"
	case name == "context.Context":
		return t.name == "Context" && t.importPath == "context"
	case name == "error", name == "bool":
		return t.name == name && t.importPath == ""
	}
	return true
}

func (d *discovery) typesOf(file *ast.File, list *ast.FieldList) (all []typeName) {
	if list == nil {
		return nil
	}
	for _, field := range list.List {
		t, expr := typeName{pos: d.pos(field.Type.Pos())}, field.Type
		if star, ok := expr.(*ast.StarExpr); ok {
			expr, t.pointer = star.X, true
		}
		switch expr := expr.(type) {
		case *ast.Ident:
			t.name = expr.Name
		case *ast.SelectorExpr:
			if importPath, ok := importOf(file, types.ExprString(expr.X)); ok {
				t.importPath, t.name = importPath, expr.Sel.Name
			}
		}
		all = append(all, slices.Repeat([]typeName{t}, max(1, len(field.Names)))...)
	}
	return all
}
