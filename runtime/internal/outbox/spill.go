package outbox

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path/filepath"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal"
)

const spillFileBytes = 16 << 20

// spill keeps chunks in scratch files, each removed when its last chunk goes.
// They are never synced, since the journal has the durable copy.
type spill struct {
	fs        vfs.FS
	disk      *Disk
	dir, name string
	files     int
	current   *spillFile
	err       error
}

type spillFile struct {
	path   string
	size   int64
	chunks int

	handle vfs.File // only the Disk's jobs use it; nil until the first write
}

// extent is a chunk's place in a file.
type extent struct {
	file   *spillFile
	offset int64
	size   int

	checksum uint32 // only the Disk's jobs use it
}

// write starts to write a chunk, whose bytes stay in memory until that succeeds.
func (s *spill) write(c *chunk) {
	if s.current == nil || s.current.size >= spillFileBytes {
		s.files++
		s.current = &spillFile{path: filepath.Join(s.dir, fmt.Sprintf("%s-%d", s.name, s.files))}
	}
	at := &extent{file: s.current, offset: s.current.size, size: c.size}
	at.file.size += int64(c.size)
	at.file.chunks++
	c.spilled = at
	packed := c.packed
	s.disk.do(job{
		writes: c.size,
		work:   func() error { return at.write(s.fs, packed) },
		done: func(err error) {
			s.err = cmp.Or(s.err, err)
			if err == nil {
				c.packed = nil
			}
		},
	})
}

func (s *spill) release(at *extent) {
	file := at.file
	file.chunks--
	if file.chunks > 0 {
		return
	}
	if s.current == file {
		s.current = nil
	}
	// A node empties the folder when it starts, so a failure here leaks nothing for good.
	s.disk.do(job{work: func() error { return file.remove(s.fs) }, done: func(error) {}})
}

func (f *spillFile) remove(files vfs.FS) error {
	if f.handle != nil {
		_ = f.handle.Close() // nothing in it is wanted
		f.handle = nil
	}
	return files.Remove(f.path)
}

func (at *extent) write(files vfs.FS, packed []byte) (err error) {
	if at.file.handle == nil {
		at.file.handle, err = files.Create(at.file.path)
		if err != nil {
			return err
		}
	}
	at.checksum = crc32.ChecksumIEEE(packed)
	_, err = at.file.handle.WriteAt(packed, at.offset)
	return err
}

func (at *extent) read() ([]byte, error) {
	if at.file.handle == nil {
		return nil, &fs.PathError{Op: "read", Path: at.file.path, Err: fs.ErrClosed}
	}
	packed := make([]byte, at.size)
	_, err := at.file.handle.ReadAt(packed, at.offset)
	if err != nil {
		return nil, err
	}
	if crc32.ChecksumIEEE(packed) != at.checksum {
		return nil, &journal.Damage{File: at.file.path, Offset: at.offset, Cause: block.ErrChecksum}
	}
	return packed, nil
}
