// Package vfs is the little of a file system that Tandem uses, so that tests
// can put one that fails and crashes in its place.
package vfs

import (
	"errors"
	"io"
	"math"
	"path/filepath"
)

// FS is a file system. A change to a folder's entries is durable only after
// SyncDir, and one to a file's content only after its Sync.
type FS interface {
	// Open opens an existing file for reading and writing.
	Open(name string) (File, error)
	// Create opens a new or emptied file that only its owner can read.
	Create(name string) (File, error)
	// MakeDir makes a folder and its parents, durably.
	MakeDir(name string) error
	// List returns the names in a folder, sorted.
	List(dir string) ([]string, error)
	Rename(from, to string) error
	// Remove removes a file or a whole folder, if it exists.
	Remove(name string) error
	SyncDir(name string) error
}

// Linker is an FS that may be able to give a file a second name.
type Linker interface {
	Link(from, to string) error
}

// File is an open file. Sync may run beside WriteAt.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Truncate(size int64) error
	Sync() error
}

// Stream returns a reader of f from offset on.
func Stream(f File, offset int64) io.Reader {
	return io.NewSectionReader(f, offset, math.MaxInt64-offset)
}

// ReadFile returns the content of a small file.
func ReadFile(fs FS, name string) ([]byte, error) {
	const limit = 1 << 20
	f, err := fs.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(Stream(f, 0), limit))
}

// WriteFile replaces a file durably. A crash leaves the old content or the new.
func WriteFile(fs FS, name string, content []byte) error {
	temporary := name + ".tmp"
	f, err := fs.Create(temporary)
	if err != nil {
		return err
	}
	if _, err := f.WriteAt(content, 0); err != nil {
		return errors.Join(err, f.Close())
	}
	return Publish(fs, f, temporary, name)
}

// Publish syncs and closes f, whose name is from, and renames it durably.
func Publish(fs FS, f File, from, to string) error {
	if err := errors.Join(f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := fs.Rename(from, to); err != nil {
		return err
	}
	return fs.SyncDir(filepath.Dir(to))
}

// Copy makes a file with another's content, and syncs it. Its name is durable after SyncDir.
func Copy(fs FS, from, to string) error {
	source, err := fs.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := fs.Create(to)
	if err != nil {
		return err
	}
	if _, err := io.Copy(io.NewOffsetWriter(target, 0), Stream(source, 0)); err != nil {
		return errors.Join(err, target.Close())
	}
	return errors.Join(target.Sync(), target.Close())
}

// LinkOrCopy is Copy for a file that will not change. Where there are hard links, it takes no time or space.
func LinkOrCopy(fs FS, from, to string) error {
	if linker, ok := fs.(Linker); !ok || linker.Link(from, to) != nil {
		return Copy(fs, from, to)
	}
	linked, err := fs.Open(to)
	if err != nil {
		return err
	}
	return errors.Join(linked.Sync(), linked.Close())
}
