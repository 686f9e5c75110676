package register

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/tandem-platform/tandem/internal/vfs"
)

const (
	lockTimeout = time.Second
	lockRetry   = 500 * time.Microsecond
)

// File is a register in a folder, shared by processes on one host.
type File struct {
	path    string
	durable Value // the last value known to be on disk
}

// NewFile returns the register called name in dir.
func NewFile(dir, name string) *File { return &File{path: filepath.Join(dir, name+".json")} }

// Read implements Register. It takes no lock, so a node that is paused while
// it reads holds nobody up.
func (f *File) Read() (Value, error) {
	text, err := vfs.ReadFile(vfs.OS{}, f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return Value{}, nil
	} else if err != nil {
		return Value{}, err
	}
	value, err := decode(text)
	if err != nil {
		return Value{}, fmt.Errorf("%s: %w", f.path, err)
	}
	// The writer may not have synced its rename yet, and nobody may act on a
	// value that a power cut could take back.
	if value != f.durable {
		if err := (vfs.OS{}).SyncDir(filepath.Dir(f.path)); err != nil {
			return Value{}, err
		}
		f.durable = value
	}
	return value, nil
}

// Swap implements Register.
func (f *File) Swap(old, next Value) (_ Value, err error) {
	if err := (vfs.OS{}).MakeDir(filepath.Dir(f.path)); err != nil {
		return Value{}, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	lock := flock.New(f.path + ".lock")
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return Value{}, fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	current, err := f.Read()
	if err != nil || Swapped(current, old, next) == current {
		return current, err
	}
	if err := vfs.WriteFile(vfs.OS{}, f.path, encode(next)); err != nil {
		return Value{}, err
	}
	f.durable = next
	return next, nil
}
