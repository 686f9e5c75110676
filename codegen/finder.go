package codegen

import (
	"bytes"
	"errors"
	"fmt"
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/model"
)

// modelFinder finds the models of packages.
type modelFinder struct {
	importRoots []string
	known       map[string]modelView // by absolute folder, and by import path
}

func (f *modelFinder) load(paths []string) (schemas []*model.Schema, err error) {
	var failures []error
	for _, path := range paths {
		schema, err := model.Load(path, f.importRoots...)
		schemas, failures = append(schemas, schema), append(failures, err)
	}
	return schemas, errors.Join(failures...)
}

// loadFolder loads the models in dir, except those that another model there imports.
func (f *modelFinder) loadFolder(dir string) ([]*model.Schema, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); model.IsModelFile(path) {
			paths = append(paths, path)
		}
	}
	all, err := f.load(paths)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(all), func(s *model.Schema) bool {
		return slices.ContainsFunc(all, func(other *model.Schema) bool { return other != s && drawsOn(other, s.Pos.File) })
	}), nil
}

// drawsOn reports whether any of a schema's declarations comes from a file.
func drawsOn(s *model.Schema, file string) bool {
	from := func(d model.Decl) bool { return absolute(d.Pos.File) == absolute(file) }
	return slices.ContainsFunc(slices.Concat(s.Values, s.Messages, s.Entities), func(d *model.Struct) bool { return from(d.Decl) }) ||
		slices.ContainsFunc(s.Strings, func(d *model.String) bool { return from(d.Decl) }) ||
		slices.ContainsFunc(s.Enums, func(d *model.Enum) bool { return from(d.Decl) }) ||
		slices.ContainsFunc(s.Channels, func(d *model.Channel) bool { return from(d.Decl) })
}

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path
}

// find returns the model of a package that dir imports, or of dir itself if importPath is empty.
func (f *modelFinder) find(dir, importPath string) (v modelView, err error) {
	if v, known := f.known[importPath]; known {
		return v, nil
	}
	if importPath != "" {
		if dir, err = locate(dir, importPath); err != nil {
			return v, err
		}
	}
	v, known := f.known[absolute(dir)]
	if !known {
		schemas, err := f.loadFolder(dir)
		if err != nil {
			return v, err
		} else if len(schemas) != 1 {
			return v, fmt.Errorf("%s has %d model files, not one; name the model to tandem gen, with --out if it is kept elsewhere", dir, len(schemas))
		}
		v = newModelView(schemas[0])
	}
	f.known[importPath] = v
	return v, nil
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
	context := build.Default
	context.Dir = absolute(from)
	found, err := context.Import(importPath, context.Dir, build.FindOnly)
	return found.Dir, err
}
