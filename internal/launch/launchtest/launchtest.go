// Package launchtest helps Tandem's own tests to run real programs.
package launchtest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch"
)

// Build builds a main package, and returns the program's path.
func Build(t *testing.T, pkg string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program.exe") // Windows needs the suffix
	if err := launch.Build(t.Context(), pkg, program); err != nil {
		t.Fatal(err)
	}
	// "go test" reuses a result until something that the test itself has read changes.
	folders, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{if and .Module .Module.Main}}{{.Dir}}{{end}}", pkg).Output()
	if err != nil {
		t.Fatalf("listing what %s imports: %v", pkg, err)
	}
	for folder := range strings.Lines(string(folders)) {
		if _, err := os.ReadDir(strings.TrimSpace(folder)); err != nil {
			t.Fatal(err)
		}
	}
	return program
}

// Main is a TestMain that runs main instead when given a command, so that os.Args[0] is the program and no other need be linked.
func Main(m *testing.M, main func()) {
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-") {
		main()
		os.Exit(0)
	}
	m.Run()
}

// NewGroup returns a group that logs to the test, and ends with it.
func NewGroup(t *testing.T) (*launch.Group, context.Context) {
	t.TempDir() // so that the test's folders are deleted after its processes have ended
	group, ctx := launch.NewGroup(t.Context(), t.Output())
	t.Cleanup(group.Close)
	return group, ctx
}

// Need skips a test if something is missing from the machine, or fails it if CI=true.
func Need(t *testing.T, missing error) {
	t.Helper()
	if missing != nil && os.Getenv("CI") == "true" {
		t.Fatal(missing)
	} else if missing != nil {
		t.Skip(missing)
	}
}

// Log keeps what is written to it, and may be read meanwhile.
type Log struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (l *Log) Write(p []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.Write(p)
}

func (l *Log) String() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.String()
}
