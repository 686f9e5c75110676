package backup

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/vfs"
	"github.com/tandem-platform/tandem/runtime/internal/node"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

// lockName is the file by which a node keeps its folder to itself.
const lockName = "lock"

// Restore makes dir, which must be empty or missing, the folder of a new
// cluster with a backup's data. Errors call the backup name. The state is that
// at the end of the backup, unless at gives an earlier sequence or time.
//
// No node will start on the folder until all of the backup has been verified.
// If that fails, the folder is left as it was.
func Restore(ctx context.Context, backup io.Reader, name, dir, at string) (summary Summary, err error) {
	moment, err := replay.ParseMoment(at, time.Now())
	if err != nil {
		return summary, err
	}
	release, err := claim(dir)
	if err != nil {
		return summary, err
	}
	defer func() { release(err == nil) }()
	u := unpacker{source: source{name: name}, until: moment, options: journal.Options{
		FS: vfs.OS{}, Dir: node.JournalDir(dir), Alone: true, Retention: journal.Retention{All: true},
	}}
	if summary, err = u.unpack(ctx, backup); err != nil {
		return Summary{}, err
	}
	return summary, node.WriteFolder(vfs.OS{}, dir, replica.Restored(newID(), newID(), max(u.epoch, u.state.Position.Epoch), time.Now()))
}

func newID() string { return strings.ToLower(rand.Text()[:16]) }

// claim keeps nodes and other restores out of an empty folder.
func claim(dir string) (release func(keep bool), err error) {
	_, err = os.Stat(dir)
	isNew := errors.Is(err, fs.ErrNotExist)
	if err := cmp.Or(vfs.OS{}.MakeDir(dir), checkEmpty(dir)); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, lockName))
	if locked, err := lock.TryLock(); !locked {
		return nil, cmp.Or(err, fmt.Errorf("%s is in use by another process", dir))
	}
	if err := checkEmpty(dir); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	return func(keep bool) {
		// Whatever cannot be removed has no node.json, so a node refuses it.
		if !keep {
			os.RemoveAll(node.JournalDir(dir))
		}
		if _ = lock.Unlock(); !keep {
			os.RemoveAll(lock.Path())
		}
		if !keep && isNew {
			_ = os.Remove(dir)
		}
	}, nil
}

func checkEmpty(dir string) error {
	names, err := vfs.OS{}.List(dir)
	if names = slices.DeleteFunc(names, func(name string) bool { return name == lockName || name == "lost+found" }); len(names) > 0 {
		return fmt.Errorf("%s is not empty: it has %q; restore into a new folder", dir, names[0])
	}
	return err
}
