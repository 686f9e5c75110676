package backup

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gofrs/flock"

	"github.com/tandem-platform/tandem/internal/vfs"
)

// partSuffix ends the hidden name of a draft, where it must have one.
const partSuffix = ".tandem.part"

// draft is a private file that is to have its real name only once it is whole.
type draft struct {
	*os.File
	publish func(name string) error // it fails with fs.ErrExist rather than replace a file
	discard func()                  // it closes the file, and removes any temporary name
}

// create makes a file of what write writes.
func create(file string, write func(io.Writer) (Summary, error)) (Summary, error) {
	errExists := fmt.Errorf("%s exists, and a backup never overwrites", file)
	_, err := os.Lstat(file)
	if err == nil {
		return Summary{}, errExists
	}
	dir := filepath.Dir(file)
	sweepDrafts(dir)
	d, err := newUnnamedDraft(dir)
	if err != nil {
		d, err = newNamedDraft(file)
	}
	if err != nil {
		return Summary{}, err
	}
	defer d.discard()
	summary, err := write(d)
	if err != nil {
		return Summary{}, err
	}
	err = d.Sync()
	if err != nil {
		return Summary{}, err
	}
	err = d.publish(file)
	if errors.Is(err, fs.ErrExist) {
		return Summary{}, errExists
	}
	if err != nil {
		return Summary{}, err
	}
	return summary, vfs.OS{}.SyncDir(dir)
}

// newNamedDraft works on any system. If the process is killed, the next backup into that folder removes the draft.
func newNamedDraft(file string) (draft, error) {
	f, err := os.CreateTemp(filepath.Dir(file), "."+filepath.Base(file)+".*"+partSuffix)
	if err != nil {
		return draft{}, fmt.Errorf("cannot write %s: %w", file, errors.Unwrap(err))
	}
	unlock, _ := lockDraft(f.Name()) // where nothing can be locked, nothing is swept either
	publish := func(name string) error {
		err := f.Close()
		if err != nil {
			return err
		}
		return moveToNew(f.Name(), name)
	}
	discard := func() {
		f.Close()
		_ = os.Remove(f.Name()) // it is gone already if it was renamed
		unlock()
	}
	return draft{File: f, publish: publish, discard: discard}, nil
}

// lockDraft shows that a draft is in use. Windows needs no lock, because it removes no file that is open.
func lockDraft(path string) (unlock func(), locked bool) {
	if runtime.GOOS == "windows" {
		return func() {}, true
	}
	lock := flock.New(path, flock.SetFlag(os.O_RDWR))
	locked, _ = lock.TryLock()
	return func() { _ = lock.Unlock() }, locked
}

// sweepDrafts removes the drafts of backups that were killed. Whatever it cannot remove is left for the next.
func sweepDrafts(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") || !strings.HasSuffix(entry.Name(), partSuffix) {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		unlock, abandoned := lockDraft(path)
		if abandoned {
			_ = os.Remove(path)
		}
		unlock()
	}
}

// moveToNew links, because a rename would replace a file that has appeared
// meanwhile. Where there are no links, it claims the name and then renames.
func moveToNew(from, to string) error {
	err := os.Link(from, to)
	if err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	claim, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(claim.Close(), os.Rename(from, to))
}
