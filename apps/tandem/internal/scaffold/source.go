package scaffold

import (
	"archive/zip"
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/tandem-platform/tandem/runtime/version"
)

// copyDir is where a project keeps its own copy of Tandem.
const copyDir = "third_party/tandem"

//go:embed bundle
var bundle embed.FS

// source is the Tandem that a project is built against. A checkout is used where
// it is. A release is copied into the project, which then outlives the archive
// and the module cache, and builds on other machines.
type source struct {
	files    fs.FS
	checkout string // absolute; empty for a release
	version  string
}

// findSource opens the checkout in dir, or else the source that this program was built from.
func findSource(ctx context.Context, dir string) (source, error) {
	if dir == "" {
		if archive, err := bundle.ReadFile("bundle/source.zip"); err == nil {
			files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
			return source{files: files, version: version.Tandem()}, err
		}
		// Only a module that the go command has downloaded has a sum.
		if info, ok := debug.ReadBuildInfo(); ok && info.Main.Path == tandemModule && info.Main.Sum != "" && info.Main.Replace == nil {
			return installedSource(ctx, info.Main.Version)
		}
	}
	found, err := findCheckout(dir)
	return source{files: os.DirFS(found.dir), checkout: found.dir, version: "v0.0.0"}, err
}

// installedSource finds what "go install" has left in the module cache. It does
// not ask the go command to, since the repository may be out of reach by now.
func installedSource(ctx context.Context, version string) (source, error) {
	escaped, err := module.EscapeVersion(version)
	if err != nil {
		return source{}, err
	}
	cache, _ := exec.CommandContext(ctx, "go", "env", "GOMODCACHE").Output() // without it, there is still this file's own path
	_, thisFile, _, _ := runtime.Caller(0)
	found, err := checkoutAbove(thisFile, filepath.Join(strings.TrimSpace(string(cache)), tandemModule+"@"+escaped))
	if errors.Is(err, errNoCheckout) {
		err = fmt.Errorf("the source of Tandem %s is no longer in the module cache; install it again, or give a checkout as --tandem DIR", version)
	}
	return source{files: os.DirFS(found.dir), version: version}, err
}

// copyTo adds to a project what an app and "go tool tandem" are built from, and the manual.
func (s source) copyTo(p project) error {
	unneeded := []string{".ci", "perf", "examples", "apps/geofence", "docs/plots"}
	return fs.WalkDir(s.files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && (entry.Name() == "testdata" || slices.Contains(unneeded, name)):
			return fs.SkipDir
		case !entry.IsDir() && !strings.HasSuffix(name, "_test.go"):
			p[path.Join(copyDir, name)], err = fs.ReadFile(s.files, name)
		}
		return err
	})
}
