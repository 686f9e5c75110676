package datadir_test

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

func read(t *testing.T, text string) (replica.Folder, error) {
	dir := t.TempDir()
	testkit.Must(t, os.WriteFile(filepath.Join(dir, datadir.FolderFile), []byte(text), 0o600))
	return datadir.ReadFolder(vfs.OS{}, dir)
}

func TestAFolderThatCannotBeTrustedIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"version": 2, "id": "f"`:                  "node.json is damaged",
		`{"version": 3, "id": "f"}`:                 "node.json has format version 3",
		`{"version": 2}`:                            "it lacks an id",
		`{"version": 2, "id": "f", "cluster": "c"}`: "a cluster or an epoch",
	} {
		_, err := read(t, text)
		testkit.ExpectError(t, err, want)
	}
}

func TestAFolderOfVersion1IsMigratedAndKeptSo(t *testing.T) {
	folder, err := read(t, `{"version": 1, "id": "f", "cluster": "c", "epoch": 4, "intact": "i"}`)
	testkit.Must(t, err)
	want := []replica.Run{{Incarnation: replica.AnyIncarnation, Epoch: 4}, {Incarnation: "i"}}
	if !reflect.DeepEqual(folder.Runs, want) {
		t.Errorf("its runs are %+v", folder.Runs)
	}
	dir := t.TempDir()
	testkit.Must(t, datadir.WriteFolder(vfs.OS{}, dir, folder))
	again, err := datadir.ReadFolder(vfs.OS{}, dir)
	if err != nil || !reflect.DeepEqual(again, folder) {
		t.Errorf("%+v comes back as %+v, with error %v", folder, again, err)
	}
}
