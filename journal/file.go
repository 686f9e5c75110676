package journal

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/vfs"
)

// ReadOnly is the operating system's file system, for a View. Its files cannot
// be written, and even on Windows do not keep a node from deleting them.
type ReadOnly struct{ vfs.OS }

// Open implements vfs.FS.
func (ReadOnly) Open(name string) (vfs.File, error) {
	file, err := os.OpenInRoot(filepath.Dir(name), filepath.Base(name))
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, &fs.PathError{Op: "open", Path: name, Err: failed.Err}
	} else if err != nil {
		return nil, err
	}
	return file, nil
}

// File is an open snapshot or segment.
type File struct {
	Name string
	// Seq is that of a segment's first record, or of the record that a snapshot follows.
	Seq uint64

	content vfs.File
}

func (f folder) open(number uint64, suffix string) (File, error) {
	name := f.name(number, suffix)
	content, err := f.fs.Open(name)
	return File{name, number, content}, err
}

func (f File) close() { _ = f.content.Close() } // it has only been read

// Size returns the file's length. It searches for the end, because reading is
// all that every vfs.File can do.
func (f File) Size() (size int64) {
	var one [1]byte
	for step := int64(1) << 42; step > 0; step /= 2 {
		if n, _ := f.content.ReadAt(one[:], size+step-1); n == 1 {
			size += step
		}
	}
	return size
}

// began returns the time of a segment's first record, if that can be read.
func (f File) began() (time.Time, bool) {
	scanner := block.NewScanner(vfs.Stream(f.content, 0), MaxBlockBytes)
	for {
		b, err := scanner.Next()
		if err != nil {
			return time.Time{}, false
		}
		if b.Kind() == KindRecord {
			record, err := ParseRecord(b)
			return record.Time(), err == nil
		}
	}
}
