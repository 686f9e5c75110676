package replay_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

func TestTheWrongFolderLeadsToTheRightOne(t *testing.T) {
	t.Chdir(t.TempDir())
	a, b := filepath.Join("data", "app", "a"), filepath.Join("data", "app", "b")
	for _, dir := range []string{a, b} {
		if err := os.MkdirAll(datadir.Journal(dir), 0o700); err != nil {
			t.Fatal(err)
		} else if err := datadir.WriteFolder(vfs.OS{}, dir, replica.Folder{ID: "folder"}); err != nil {
			t.Fatal(err)
		}
	}
	for given, want := range map[string]string{
		"data":                        "; try " + a + " or " + b,
		datadir.Journal(a):            "; try " + a,
		filepath.Join(b, "node.json"): "; try " + b,
		"date":                        "date is not a node's folder, as given to its --data: ",
	} {
		if _, err := replay.Open(journal.ReadOnly{}, given); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want %q", given, err, want)
		}
	}
}
