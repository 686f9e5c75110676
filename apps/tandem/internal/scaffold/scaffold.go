// Package scaffold makes a new project, for "tandem new".
package scaffold

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/tandem-platform/tandem/codegen"
	"github.com/tandem-platform/tandem/model"
)

//go:embed all:template all:kubernetes
var templates embed.FS

// Options are a project's settings. Each has a default.
type Options struct {
	Module     string // the project's module path
	Checkout   string // the folder with Tandem's source
	Kubernetes bool   // add a Dockerfile and manifests
}

// Create makes a project in a folder that is missing or empty, and returns its
// module path. If it fails, the folder is as it was.
func Create(ctx context.Context, dir string, options Options) (module string, err error) {
	if dir == "" {
		return "", errors.New("the folder's name is empty; for the current folder, give a dot")
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(dir)
	existed := err == nil
	if len(entries) > 0 {
		return "", fmt.Errorf("%s is not empty; give a new or empty folder", dir)
	} else if !existed && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	name := modelName(filepath.Base(dir))
	module = cmp.Or(options.Module, moduleHost+name)
	files, err := render(ctx, blanks{name, strings.Trim(strings.ReplaceAll(name, "_", "-"), "-"), module, options.Kubernetes}, options.Checkout)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	if err := files.write(dir); err != nil {
		files.remove(dir)
		if !existed {
			_ = os.Remove(dir) // the first error is the one to report
		}
		return "", err
	}
	return module, nil
}

// project is the content of each file, by its path with slashes.
type project map[string][]byte

// blanks are what the templates fill in.
type blanks struct {
	Name       string // of the model
	Label      string // the same, as Kubernetes allows it
	Module     string
	Kubernetes bool
}

// render returns all the files but those that are generated from the others.
func render(ctx context.Context, b blanks, checkoutDir string) (project, error) {
	if err := checkModule(b.Module); err != nil {
		return nil, err
	}
	source, err := findSource(ctx, checkoutDir)
	if err != nil {
		return nil, err
	}
	files := project{"tandem.schema.json": []byte(model.JSONSchema())}
	if files["go.mod"], files["go.sum"], err = source.moduleFiles(b.Module); err != nil {
		return nil, err
	}
	if source.checkout == "" {
		if err := source.copyTo(files); err != nil {
			return nil, err
		}
	}
	if err := files.fill("template", b); err != nil || !b.Kubernetes {
		return files, err
	}
	return files, files.fill("kubernetes", b)
}

// fill adds a file for each template in a folder.
func (p project) fill(folder string, b blanks) error {
	return fs.WalkDir(templates, folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		var content bytes.Buffer
		err = template.Must(template.ParseFS(templates, path)).Execute(&content, b)
		p[strings.TrimSuffix(strings.TrimPrefix(path, folder+"/"), ".tmpl")] = content.Bytes()
		return err
	})
}

// write writes the files, and then adds the generated ones.
func (p project) write(dir string) error {
	for name, content := range p {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, content, 0o666)); err != nil {
			return err
		}
	}
	generated, err := codegen.Generate(codegen.Request{Dir: dir, Models: []string{filepath.Join(dir, "api", "model.yaml")}, OpenAPI: filepath.Join(dir, "openapi.json")})
	if err != nil {
		return err
	}
	for path, content := range generated {
		p[filepath.Base(path)] = content
	}
	return generated.Write()
}

func (p project) remove(dir string) {
	for name := range p {
		top, _, _ := strings.Cut(name, "/")
		_ = os.RemoveAll(filepath.Join(dir, top)) // the first error is the one to report
	}
}
