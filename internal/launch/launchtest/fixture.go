package launchtest

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/tandem-platform/tandem/internal/testkit"
)

var lastAddress = regexp.MustCompile(`"address": "[^"]*"`)

// CopyFixture copies stored data folders. A node looks for its original at the address where its folder
// last ran, and another test may be listening there by now. So each copy names a port that this test keeps unused.
func CopyFixture(t *testing.T, to, from string) {
	t.Helper()
	testkit.Must(t, os.CopyFS(to, os.DirFS(from)))
	group, _ := NewGroup(t)
	unused, err := group.Addresses(1)
	testkit.Must(t, err)
	root, err := os.OpenRoot(to)
	testkit.Must(t, err)
	defer root.Close()
	testkit.Must(t, fs.WalkDir(root.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Base(path) != "node.json" {
			return err
		}
		text, err := root.ReadFile(path)
		if err != nil {
			return err
		}
		return root.WriteFile(path, lastAddress.ReplaceAll(text, fmt.Appendf(nil, `"address": %q`, unused[0])), 0o600)
	}))
}
