package backup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/runtime/internal/restored"
)

// lockName is the file by which a node keeps its folder to itself.
const lockName = "lock"

// ownNames are what a restore makes in its target, besides a system's folders.
var ownNames = []string{"journal", "node.json", restored.NoteFile, restored.SystemFile}

// target is the folder that a restore writes. It is locked, which keeps out
// nodes and other restores, and marked, which keeps out nodes after a kill.
type target struct {
	dir       string
	lock      *flock.Flock
	isNew     bool // this restore made the folder
	wasMarked bool // by an earlier restore that did not finish
}

// claim takes a folder that is missing, empty, or left by an unfinished restore.
func claim(dir string) (*target, error) {
	_, err := os.Stat(dir)
	t := &target{dir: dir, lock: flock.New(filepath.Join(dir, lockName)), isNew: errors.Is(err, fs.ErrNotExist)}
	err = cmp.Or(vfs.OS{}.MakeDir(dir), t.checkEmpty())
	if err != nil {
		return nil, err
	}
	locked, err := t.lock.TryLock()
	if !locked {
		return nil, cmp.Or(err, fmt.Errorf("%s is in use by another process", dir))
	}
	t.wasMarked = restored.IsUnfinished(dir)
	err = t.checkEmpty()
	if err == nil {
		err = t.mark()
	}
	if err == nil {
		err = t.clear()
	}
	if err != nil {
		return nil, errors.Join(err, t.lock.Unlock())
	}
	return t, nil
}

func (t *target) marker() string { return filepath.Join(t.dir, restored.MarkerFile) }

// mark makes the marker durable, and adds to it the folders that are about to be made.
func (t *target) mark(folders ...string) error {
	f, err := os.OpenFile(t.marker(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	var lines strings.Builder
	for _, name := range folders {
		lines.WriteString(name + "\n")
	}
	_, err = f.WriteString(lines.String())
	return errors.Join(err, f.Sync(), f.Close(), vfs.OS{}.SyncDir(t.dir))
}

// made returns the names of all that an unfinished restore may have made in the folder.
func (t *target) made() (names []string) {
	listed, err := os.ReadFile(t.marker())
	if err != nil {
		return nil
	}
	for _, name := range ownNames {
		names = append(names, name, name+".tmp")
	}
	for name := range strings.FieldsSeq(string(listed)) {
		if partName.MatchString(name) {
			names = append(names, name)
		}
	}
	return names
}

func (t *target) checkEmpty() error {
	harmless := append(t.made(), lockName, restored.MarkerFile, "lost+found")
	names, err := vfs.OS{}.List(t.dir)
	for _, name := range names {
		if !slices.Contains(harmless, name) {
			return fmt.Errorf("%s is not empty: it has %q; restore into a new folder", t.dir, name)
		}
	}
	return err
}

// clear removes what a restore has made, and leaves the marker.
func (t *target) clear() (err error) {
	for _, name := range t.made() {
		err = errors.Join(err, os.RemoveAll(filepath.Join(t.dir, name)))
	}
	return err
}

// finish lets nodes start on the folder.
func (t *target) finish() error {
	return errors.Join(os.Remove(t.marker()), vfs.OS{}.SyncDir(t.dir), t.lock.Unlock())
}

// abandon leaves the folder as it was found, but still marked if the restore
// was interrupted: whatever stopped it may go on to start a node there.
func (t *target) abandon(interrupted bool) {
	err := t.clear()
	if err != nil || interrupted || t.wasMarked {
		_ = t.lock.Unlock()
		return
	}
	_ = os.Remove(t.marker())
	_ = t.lock.Unlock()
	_ = os.Remove(t.lock.Path())
	if t.isNew {
		_ = os.Remove(t.dir)
	}
}
