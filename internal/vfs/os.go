package vfs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// OS is the operating system's file system.
type OS struct{}

func openFile(name string, flags int) (File, error) {
	f, err := os.OpenFile(name, os.O_RDWR|flags, 0o600)
	if err != nil {
		return nil, err
	}
	return f, nil
}

// ReadStart returns at most the first n bytes of a file that a user has named. It may be a pipe.
func ReadStart(name string, n int64) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, n))
}

// Open implements FS.
func (OS) Open(name string) (File, error) { return openFile(name, 0) }

// Create implements FS.
func (OS) Create(name string) (File, error) { return openFile(name, os.O_CREATE|os.O_TRUNC) }

// MakeDir implements FS.
func (o OS) MakeDir(name string) error {
	name = filepath.Clean(name)
	parent := filepath.Dir(name)
	if _, err := os.Stat(name); !errors.Is(err, fs.ErrNotExist) || parent == name {
		return os.MkdirAll(name, 0o700) // fails if something else is in the way
	}
	if err := o.MakeDir(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(name, 0o700); err != nil {
		return err
	}
	return o.SyncDir(parent)
}

// List implements FS.
func (OS) List(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

// Rename implements FS.
func (OS) Rename(from, to string) error { return os.Rename(from, to) }

// Link implements Linker.
func (OS) Link(from, to string) error { return os.Link(from, to) }

// Remove implements FS.
func (OS) Remove(name string) error { return os.RemoveAll(name) }

// SyncDir implements FS.
func (OS) SyncDir(name string) error {
	if runtime.GOOS == "windows" {
		return nil // it cannot sync a folder
	}
	dir, err := os.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
