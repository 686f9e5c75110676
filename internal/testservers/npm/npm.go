// Package npm runs, for tests, the JavaScript tools that .ci/install.d/npm installs.
package npm

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testkit"
)

// Tools is a scratch project, in which those tools are installed.
type Tools struct {
	t   *testing.T
	dir string
}

// New skips the test if they are not.
func New(t *testing.T) Tools {
	t.Helper()
	_, source, _, _ := runtime.Caller(0)
	modules := filepath.Join(filepath.Dir(source), "..", "..", "..", ".ci", "node", "node_modules")
	_, noNode := exec.LookPath("node")
	if _, err := os.Stat(modules); err != nil || noNode != nil {
		launchtest.Need(t, errors.New("this needs Node.js, and the packages that .ci/install.d/npm installs"))
	}
	tools := Tools{t, t.TempDir()}
	testkit.Must(t, os.Symlink(modules, filepath.Join(tools.dir, "node_modules")))
	tools.Write("package.json", `{"type": "module"}`)
	return tools
}

// Write makes a file in the project.
func (p Tools) Write(name, content string) {
	p.t.Helper()
	testkit.Must(p.t, os.WriteFile(filepath.Join(p.dir, name), []byte(content), 0o666))
}

// Run runs node or one of the tools, which must succeed, and returns what it has printed.
func (p Tools) Run(tool string, args ...string) string {
	p.t.Helper()
	if tool != "node" {
		tool = filepath.Join(p.dir, "node_modules", ".bin", tool)
	}
	command := exec.CommandContext(p.t.Context(), tool, args...)
	command.Dir = p.dir
	output, err := command.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", filepath.Base(tool), err, output)
	}
	return string(output)
}
