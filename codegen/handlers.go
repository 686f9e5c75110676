package codegen

import (
	"os"
	"path"
	"path/filepath"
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
	Schema    *model.Schema // nil if no method names a type of a model
	Qualifier string        // of the model's package, with its dot

	Handlers, Derive []method
	Effects, Answers []effectView
	Migrations       []migrationView
	Start, Role      []string
	Unhandled        string

	queries       []uint32
	modelFrom     typeName    // the first type that showed which model it has
	prefetchHooks []annotated // which are joined to their handlers once all of those are known
}

// method is a handler or a derive hook. Its Subject is the message that it handles, or the entity that it derives from.
type method struct {
	Method, Subject, Reply string
	Trait                  string    // the field of glue.Handler that is true, if any
	Keys                   []keyView // of a handler's message
	Validates              bool      // the message has rules
}

// discovery finds the annotated methods of a package.
type discovery struct {
	goPackage
	models   *modelFinder
	view     handlersView
	problems model.Problems
}

func generateHandlers(files Files, models *modelFinder, dir string) ([]*appView, error) {
	p, err := parsePackage(dir)
	if err != nil {
		return nil, err
	}
	d := discovery{goPackage: p, models: models, view: handlersView{Package: p.name}}
	for _, file := range p.files {
		d.inspect(file)
	}
	for _, a := range d.view.Apps {
		for _, hook := range a.prefetchHooks {
			d.addPrefetchHook(hook)
		}
	}
	if err := d.problems.Err(); err != nil {
		return nil, err
	}
	target := filepath.Join(dir, handlersFile)
	if len(d.view.Apps) > 0 {
		files[target], err = render("handlers", d.view)
	} else if _, missing := os.Stat(target); missing == nil {
		files[target] = nil
	}
	return d.view.Apps, err
}

func (d *discovery) appOf(receiver string) *appView {
	if i := slices.IndexFunc(d.view.Apps, func(a *appView) bool { return a.Receiver == receiver }); i >= 0 {
		return d.view.Apps[i]
	}
	d.view.Apps = append(d.view.Apps, &appView{Receiver: receiver})
	return d.view.Apps[len(d.view.Apps)-1]
}

func (d *discovery) addHandler(m annotated, trait string) {
	v, message := d.resolve(m.app, m.in[1], "message", "", modelView.Handleable)
	if message == nil {
		return
	}
	handler := method{Method: m.name, Subject: m.in[1].name, Trait: trait, Keys: v.keyViews(message, m.app.Qualifier), Validates: v.HasRules(message)}
	if len(m.out) == 2 {
		_, reply := d.resolve(m.app, m.out[0], "message", "", modelView.Handleable)
		if reply == nil {
			return
		}
		handler.Reply = m.out[0].name
	}
	if declared := v.GoName(v.replyTo(message.Name)); declared != "" && declared != handler.Reply {
		d.problems.Add(m.pos, "the model says that %s has a reply, so %s must return (*%s, error)", handler.Subject, m.name, declared)
	}
	if i := slices.IndexFunc(m.app.Handlers, func(other method) bool { return other.Subject == handler.Subject }); i >= 0 {
		d.problems.Add(m.pos, "%s and %s both handle %s; keep one, and have it call the other", m.app.Handlers[i].Method, m.name, handler.Subject)
	}
	if trait == "Query" {
		m.app.queries = append(m.app.queries, message.ID)
	}
	m.app.Handlers = append(m.app.Handlers, handler)
}

func (d *discovery) addDerive(m annotated) {
	v, entity := d.resolve(m.app, m.in[0], "entity view", "View", func(v modelView) []*model.Struct { return v.Entities })
	if entity != nil {
		m.app.Derive = append(m.app.Derive, method{Method: m.name, Subject: v.GoName(entity.Name)})
	}
}

func (d *discovery) addUnhandled(m annotated) {
	if m.app.Unhandled != "" {
		d.problems.Add(m.pos, "%s and %s both take unhandled messages; keep one", m.app.Unhandled, m.name)
	}
	m.app.Unhandled = m.name
}

// resolve returns the declaration that a Go type stands for, or nil after a mistake.
func (d *discovery) resolve(a *appView, t typeName, what, suffix string, among func(modelView) []*model.Struct) (modelView, *model.Struct) {
	if t.name == "" {
		d.problems.Add(t.pos, "cannot tell which %s this is; if its package's name is not its folder's, name it in the import", what)
		return modelView{}, nil
	}
	v, err := d.models.find(d.dir, t.importPath)
	switch {
	case err != nil:
		d.problems.Add(t.pos, "cannot find the model of %s: %v", t.name, err)
		return v, nil
	case a.Schema == nil:
		a.Qualifier = d.qualify(t.importPath, v)
		a.modelFrom = t
		a.Schema = v.Schema
	case a.modelFrom.importPath != t.importPath:
		d.problems.Add(t.pos, "%s has methods for two models, here and on line %d; make one model that imports both", a.Receiver, a.modelFrom.pos.Line)
		return v, nil
	}
	var choices []string
	for _, s := range among(v) {
		choices = append(choices, v.GoName(s.Name)+suffix)
		if t.name == choices[len(choices)-1] {
			return v, s
		}
	}
	d.problems.Add(t.pos, "model %s has no %s %s; %s", v.Name, what, t.name, model.Suggest(t.name, choices))
	return v, nil
}

// qualify imports a model's package, under a name that the template does not use.
func (d *discovery) qualify(importPath string, v modelView) string {
	if importPath == "" {
		return ""
	}
	taken := []string{"h", "b", "e", "m", "tx", "err", "reply", "payload", "ctx", "answer"}
	for _, known := range slices.Concat(importable...) {
		taken = append(taken, path.Base(known))
	}
	for _, a := range d.view.Apps {
		if a.modelFrom.importPath == importPath {
			return a.Qualifier
		}
		taken = append(taken, strings.TrimSuffix(a.Qualifier, "."))
	}
	name := v.Package
	for slices.Contains(taken, name) || isPredeclared(name) {
		name += "model"
	}
	d.view.Imports = append(d.view.Imports, name+" "+strconv.Quote(importPath))
	return name + "."
}
