package codegen

import (
	"go/ast"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tandem-platform/tandem/model"
)

// handlersView is what the handlers' template sees.
type handlersView struct {
	Package string
	Imports []string
	Apps    []*appView
}

// appView is a type with annotated methods.
type appView struct {
	Receiver  string
	Qualifier string // of the model's package, with its dot
	Handlers  []method
	Hooks     []method

	importPath string
	pos        model.Pos
}

// method handles a message, or derives from an entity: its subject.
type method struct{ Method, Subject string }

// discovery finds the annotated methods of a package.
type discovery struct {
	goPackage
	models   modelFinder
	view     handlersView
	problems model.Problems
}

func generateHandlers(files Files, models modelFinder, dir string) error {
	p, err := parsePackage(dir)
	if err != nil {
		return err
	}
	d := discovery{goPackage: p, models: models, view: handlersView{Package: p.name}}
	for _, file := range p.files {
		d.inspect(file)
	}
	for _, a := range d.view.Apps {
		if len(a.Handlers) == 0 && len(d.problems) == 0 {
			d.problems.Add(a.pos, "%s has hooks but no //tandem:handler method", a.Receiver)
		}
	}
	if err := d.problems.Err(); err != nil {
		return err
	}
	target := filepath.Join(dir, handlersFile)
	if len(d.view.Apps) > 0 {
		files[target], err = render("handlers", d.view)
	} else if _, missing := os.Stat(target); missing == nil {
		files[target] = nil
	}
	return err
}

// The compiler ignores a directive that is slightly wrong, so anything like one is looked at.
var directiveLike = regexp.MustCompile(`(?i)^/[/*]\s*tandem\s*:\s*(\w+)\s*(\*/)?$|^//tandem:(\w*)`)

var directives = []string{"handler", "derive"}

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
			name, pos, function := strings.ToLower(match[1]+match[3]), d.pos(comment.Pos()), documented[group]
			switch {
			case !slices.Contains(directives, name):
				d.problems.Add(pos, "unknown directive %q; %s", name, model.Suggest(name, directives))
			case strings.TrimSpace(comment.Text) != "//tandem:"+name:
				d.problems.Add(pos, "write this as //tandem:%s, with no spaces and nothing after it", name)
			case function == nil || function.Recv == nil:
				d.problems.Add(pos, "//tandem:%s must be directly above a method, with no blank line between", name)
			case name == "handler":
				d.addHandler(file, function)
			default:
				d.addHook(file, function)
			}
		}
	}
}

func fieldTypes(list *ast.FieldList) (all []ast.Expr) {
	if list != nil {
		for _, field := range list.List {
			all = append(all, slices.Repeat([]ast.Expr{field.Type}, max(1, len(field.Names)))...)
		}
	}
	return all
}

// typeName is a named type: where it is from, and whether it is pointed to.
type typeName struct {
	importPath, name string
	pointer          bool
}

func nameOf(file *ast.File, expr ast.Expr) (t typeName) {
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
	return t
}

func (d *discovery) addHandler(file *ast.File, function *ast.FuncDecl) {
	in, out, pos := fieldTypes(function.Type.Params), fieldTypes(function.Type.Results), d.pos(function.Name.Pos())
	if len(in) != 2 || nameOf(file, in[0]) != (typeName{module + "runtime/app", "Tx", true}) || !nameOf(file, in[1]).pointer ||
		len(out) != 1 || types.ExprString(out[0]) != "error" {
		d.problems.Add(pos, "a handler must look like %s(tx *app.Tx, m *MESSAGE) error", function.Name)
		return
	}
	a, subject := d.resolve(file, function, in[1], "message", func(s *model.Schema) []*model.Struct { return s.Messages }, "")
	if a == nil {
		return
	}
	if i := slices.IndexFunc(a.Handlers, func(m method) bool { return m.Subject == subject }); i >= 0 {
		d.problems.Add(pos, "%s and %s both handle %s; keep one, and have it call the other", a.Handlers[i].Method, function.Name, subject)
	}
	a.Handlers = append(a.Handlers, method{function.Name.Name, subject})
}

func (d *discovery) addHook(file *ast.File, function *ast.FuncDecl) {
	in := fieldTypes(function.Type.Params)
	if len(in) != 2 || nameOf(file, in[0]).pointer || types.ExprString(in[1]) != "bool" || function.Type.Results != nil {
		d.problems.Add(d.pos(function.Name.Pos()), "a derive hook must look like %s(e ENTITYView, deleted bool)", function.Name)
		return
	}
	if a, subject := d.resolve(file, function, in[0], "entity view", func(s *model.Schema) []*model.Struct { return s.Entities }, "View"); a != nil {
		a.Hooks = append(a.Hooks, method{function.Name.Name, subject})
	}
}

// resolve returns a method's app, and the declaration that one of its
// parameters stands for. After a mistake the app is nil.
func (d *discovery) resolve(file *ast.File, function *ast.FuncDecl, parameter ast.Expr, what string, among func(*model.Schema) []*model.Struct, suffix string) (*appView, string) {
	t, pos := nameOf(file, parameter), d.pos(parameter.Pos())
	if t.name == "" {
		d.problems.Add(pos, "cannot tell which %s this is; if its package's name is not its folder's, name it in the import", what)
		return nil, ""
	}
	found, err := d.models.find(d.dir, t.importPath)
	if err != nil {
		d.problems.Add(pos, "cannot find the model of %s: %v", t.name, err)
		return nil, ""
	}
	var choices []string
	for _, s := range among(found.schema) {
		choices = append(choices, exported(s.Name)+suffix)
	}
	if !slices.Contains(choices, t.name) {
		d.problems.Add(pos, "model %s has no %s %s; %s", found.schema.Name, what, t.name, model.Suggest(t.name, choices))
		return nil, ""
	}
	return d.appOf(file, function, t.importPath, found), strings.TrimSuffix(t.name, suffix)
}

func (d *discovery) appOf(file *ast.File, function *ast.FuncDecl, importPath string, found *modelPackage) *appView {
	receiver, pos := nameOf(file, function.Recv.List[0].Type), d.pos(function.Recv.Pos())
	if receiver.name == "" {
		d.problems.Add(pos, "handlers cannot be methods of a generic type")
		return nil
	}
	i := slices.IndexFunc(d.view.Apps, func(a *appView) bool { return a.Receiver == receiver.name })
	if i < 0 {
		i = len(d.view.Apps)
		d.view.Apps = append(d.view.Apps, &appView{Receiver: receiver.name, Qualifier: d.qualify(importPath, found), importPath: importPath, pos: pos})
	}
	if a := d.view.Apps[i]; a.importPath != importPath {
		d.problems.Add(pos, "%s has methods for two models, here and on line %d; an app has one", a.Receiver, a.pos.Line)
		return nil
	}
	return d.view.Apps[i]
}

// qualify imports a model's package, under a name that the template does not use.
func (d *discovery) qualify(importPath string, found *modelPackage) string {
	if importPath == "" {
		return ""
	}
	taken := []string{"h", "s", "tx", "err", "reused", "payload"}
	for _, known := range slices.Concat(importable...) {
		taken = append(taken, path.Base(known))
	}
	for _, a := range d.view.Apps {
		if a.importPath == importPath {
			return a.Qualifier
		}
		taken = append(taken, strings.TrimSuffix(a.Qualifier, "."))
	}
	name := found.name
	for slices.Contains(taken, name) {
		name += "model"
	}
	d.view.Imports = append(d.view.Imports, name+" "+strconv.Quote(importPath))
	return name + "."
}
