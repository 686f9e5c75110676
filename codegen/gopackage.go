package codegen

import (
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tandem-platform/tandem/model"
)

// goPackage is the syntax of a folder's hand-written Go. Syntax is enough, and
// unlike types it is there when generated code is missing or stale.
type goPackage struct {
	dir       string
	name      string
	positions *token.FileSet
	files     []*ast.File
}

func parsePackage(dir string) (goPackage, error) {
	p := goPackage{dir: dir, positions: token.NewFileSet()}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return p, nil
	} else if err != nil {
		return p, err
	}
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || name == modelFile || name == handlersFile {
			continue
		}
		if built, err := build.Default.MatchFile(dir, name); err == nil && !built {
			continue
		}
		file, err := parser.ParseFile(p.positions, filepath.Join(dir, name), nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return p, err
		}
		p.name, p.files = file.Name.Name, append(p.files, file)
	}
	return p, nil
}

func (p goPackage) pos(at token.Pos) model.Pos {
	position := p.positions.Position(at)
	return model.Pos{File: position.Filename, Line: position.Line, Column: position.Column}
}

// importOf returns the path that a file imports under a name.
func importOf(file *ast.File, name string) (string, bool) {
	for _, spec := range file.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value)
		if spec.Name != nil && spec.Name.Name == name || spec.Name == nil && path.Base(importPath) == name {
			return importPath, true
		}
	}
	return "", false
}

// modelPackage is a model, and the name of the package that has its code.
type modelPackage struct {
	schema *model.Schema
	name   string
}

// modelFinder finds the models of packages. It knows them by folder, and by import path.
type modelFinder map[string]*modelPackage

func (f modelFinder) add(dir string, p *modelPackage) {
	if absolute, err := filepath.Abs(dir); err == nil {
		f[absolute] = p
	}
}

// find returns the model of a package that dir imports, or of dir itself if importPath is empty.
func (f modelFinder) find(dir, importPath string) (found *modelPackage, err error) {
	if f[importPath] != nil {
		return f[importPath], nil
	}
	if importPath != "" {
		if dir, err = locate(dir, importPath); err != nil {
			return nil, err
		}
		defer func() { f[importPath] = found }()
	}
	if absolute, _ := filepath.Abs(dir); f[absolute] != nil {
		return f[absolute], nil
	}
	paths, err := modelsIn(dir)
	if err != nil {
		return nil, err
	} else if len(paths) != 1 {
		return nil, fmt.Errorf("%s has %d model files, not one; name the model to tandem gen, with --out if it is kept elsewhere", dir, len(paths))
	}
	schema, err := Check(paths[0])
	if err != nil {
		return nil, err
	}
	return &modelPackage{schema, packageName(schema)}, nil
}

// locate returns the folder of a package, which may have no Go in it yet.
func locate(from, importPath string) (string, error) {
	list := exec.Command("go", "list", "-m", "-f", "{{.Path}} {{.Dir}}") //nolint:noctx // brief, and local
	list.Dir = from
	mainModules, _ := list.Output()
	for line := range bytes.Lines(mainModules) {
		modulePath, dir, _ := strings.Cut(strings.TrimSpace(string(line)), " ")
		if rest, inside := strings.CutPrefix(importPath+"/", modulePath+"/"); inside {
			return filepath.Join(dir, filepath.FromSlash(rest)), nil
		}
	}
	absolute, err := filepath.Abs(from)
	if err != nil {
		return "", err
	}
	context := build.Default
	context.Dir = absolute
	found, err := context.Import(importPath, absolute, build.FindOnly)
	return found.Dir, err
}
