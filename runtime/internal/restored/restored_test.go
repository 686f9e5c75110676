package restored_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/runtime/internal/restored"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	err := os.WriteFile(path, []byte(text), 0o600)
	if err != nil {
		t.Fatal(err)
	}
}

func TestWhereANodeMayStart(t *testing.T) {
	for _, c := range []struct{ file, data, want string }{
		{"other", ".", ""},
		{restored.MarkerFile, ".", "has not finished"},
		{restored.MarkerFile, "part", "has not finished"},
		{restored.SystemFile, ".", "holds a restored system"},
		{restored.SystemFile, "part", ""},
	} {
		dir := t.TempDir()
		write(t, filepath.Join(dir, c.file), "")
		err := restored.CheckFolder(filepath.Join(dir, c.data))
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got error %v", c, err)
		}
	}
}

const systemNote = `{"version": 1, "cluster": "new-a", "successors": {"old-a": "new-a", "old-b": "new-b"}}`

func TestANoteTellsOriginalsFromSiblings(t *testing.T) {
	dir := t.TempDir()
	none, err := restored.ReadNote(vfs.OS{}, dir)
	if err != nil || none.Cluster != "" || none.IsSystem() {
		t.Errorf("a folder with no note has %+v, error %v", none, err)
	}
	write(t, filepath.Join(dir, restored.NoteFile), systemNote)
	note, err := restored.ReadNote(vfs.OS{}, dir)
	if err != nil || note.Cluster != "new-a" || !note.IsSystem() {
		t.Fatalf("got %+v, error %v", note, err)
	}
	for _, cluster := range []string{"old-a", "old-b", "new-a", "new-b", "stranger", ""} {
		if note.IsOriginal(cluster) != strings.HasPrefix(cluster, "old") || note.IsSibling(cluster) != strings.HasPrefix(cluster, "new") {
			t.Errorf("%q: original %v, sibling %v", cluster, note.IsOriginal(cluster), note.IsSibling(cluster))
		}
	}
}

func TestADamagedNoteIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":                               "is damaged",
		systemNote[:40]:                  "is damaged",
		`{"version": 1}`:                 "it lacks a cluster",
		`{"version": 2, "cluster": "a"}`: "has format version 2",
	} {
		path := filepath.Join(t.TempDir(), restored.NoteFile)
		write(t, path, text)
		_, err := restored.ReadNote(vfs.OS{}, filepath.Dir(path))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%q: got error %v, want %q", text, err, want)
		}
	}
}

// FuzzReadNote checks that a note which is accepted is written back as it was read.
func FuzzReadNote(f *testing.F) {
	f.Add(systemNote)
	f.Add(`{"version": 1, "cluster": "a"}`)
	f.Fuzz(func(t *testing.T, text string) {
		dir := t.TempDir()
		write(t, filepath.Join(dir, restored.NoteFile), text)
		note, err := restored.ReadNote(vfs.OS{}, dir)
		if err != nil {
			return
		}
		err = restored.WriteNote(vfs.OS{}, dir, note)
		if err != nil {
			t.Fatal(err)
		}
		again, err := restored.ReadNote(vfs.OS{}, dir)
		if err != nil || again.Cluster != note.Cluster || note.IsSystem() && !reflect.DeepEqual(again, note) {
			t.Errorf("%+v came back as %+v, error %v", note, again, err)
		}
	})
}
