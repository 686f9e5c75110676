package codegen_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tandem-platform/tandem/codegen"
)

// enterProject changes to an empty module, outside this one but able to import it.
func enterProject(t *testing.T, modulePath string) {
	root, err := filepath.Abs("..")
	must(t, err)
	t.Chdir(t.TempDir())
	t.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -mod=readonly") // a workspace allows no other
	write(t, "go.mod", "module "+modulePath+"\n\ngo 1.26.0\n")
	write(t, "go.work", fmt.Sprintf("go 1.26.0\n\nuse .\nuse %q\n", root))
}

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(content), 0o666))
}

func generate(t *testing.T, request codegen.Request) {
	t.Helper()
	files, err := codegen.Generate(request)
	must(t, err)
	must(t, files.Write())
}

func runGo(t *testing.T, args ...string) {
	t.Helper()
	if output, err := exec.CommandContext(t.Context(), "go", args...).CombinedOutput(); err != nil {
		t.Errorf("go %v: %v\n%s", args, err, output[max(0, len(output)-8000):])
	}
}
