// Package launchtest helps Tandem's own tests to run real programs.
package launchtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Build builds a main package, and returns the program's path. Leaving out symbols halves the time to link.
func Build(t *testing.T, pkg string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program.exe") // Windows needs the suffix
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", program, pkg).CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", pkg, err, output)
	}
	return program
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
