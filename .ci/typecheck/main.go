// Typecheck checks that the module would build for each system that is named.
// It reads only the declarations of dependencies, which would take minutes to compile for each.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

// listed is a package, as "go list" describes it.
type listed struct {
	ImportPath, Dir string
	GoFiles         []string
	ImportMap       map[string]string
	DepOnly         bool

	checked map[string]*types.Package // those before it, by path
}

func (p *listed) Import(path string) (*types.Package, error) {
	if vendored, found := p.ImportMap[path]; found {
		path = vendored
	}
	if p.checked[path] == nil {
		return nil, fmt.Errorf("%s was not listed", path)
	}
	return p.checked[path], nil
}

func main() {
	for _, system := range os.Args[1:] {
		if err := checkFor(system); err != nil {
			log.Fatalf("it does not build for %s: %v", system, err)
		}
	}
}

func checkFor(system string) error {
	list := exec.CommandContext(context.Background(), "go", "list", "-deps", "-json=ImportPath,Dir,GoFiles,ImportMap,DepOnly", "./...")
	list.Env, list.Stderr = append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0"), os.Stderr
	output, err := list.Output()
	files, checked := token.NewFileSet(), map[string]*types.Package{"unsafe": types.Unsafe}
	for packages := json.NewDecoder(bytes.NewReader(output)); err == nil && packages.More(); {
		p := listed{checked: checked}
		if err = packages.Decode(&p); err == nil && checked[p.ImportPath] == nil {
			checked[p.ImportPath], err = p.check(files)
		}
	}
	return err
}

func (p *listed) check(files *token.FileSet) (*types.Package, error) {
	var parsed []*ast.File
	for _, name := range p.GoFiles {
		file, err := parser.ParseFile(files, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		parsed = append(parsed, file)
	}
	return (&types.Config{Importer: p, IgnoreFuncBodies: p.DepOnly}).Check(p.ImportPath, files, parsed, nil)
}
