package outbox

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"slices"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal"
)

const spillFileBytes = 16 << 20

// spill keeps chunks in scratch files, each removed when its last chunk goes.
// They are never synced, so using them costs about as much as a copy.
type spill struct {
	fs        vfs.FS
	dir, name string
	files     int
	current   *spillFile
	err       error

	cached extent
	cache  []byte
}

type spillFile struct {
	vfs.File
	path   string
	size   int64
	chunks int
}

type extent struct {
	file     *spillFile
	offset   int64
	size     int
	checksum uint32
}

func (s *spill) write(packed []byte) (extent, bool) {
	if s.err == nil && (s.current == nil || s.current.size >= spillFileBytes) {
		s.files++
		s.current = &spillFile{path: filepath.Join(s.dir, fmt.Sprintf("%s-%d", s.name, s.files))}
		s.current.File, s.err = s.fs.Create(s.current.path)
	}
	if s.err != nil {
		return extent{}, false
	}
	f := s.current
	at := extent{f, f.size, len(packed), crc32.ChecksumIEEE(packed)}
	f.size += int64(len(packed))
	f.chunks++
	if _, s.err = f.WriteAt(packed, at.offset); s.err != nil {
		s.release(at)
	}
	return at, s.err == nil
}

// read returns nil if it fails.
func (s *spill) read(at extent) []byte {
	if s.cached == at {
		return s.cache
	}
	s.cached, s.cache = extent{}, slices.Grow(s.cache[:0], at.size)[:at.size]
	_, err := at.file.ReadAt(s.cache, at.offset)
	if err == nil && crc32.ChecksumIEEE(s.cache) != at.checksum {
		err = &journal.Damage{File: at.file.path, Offset: at.offset, Cause: block.ErrChecksum}
	}
	if s.err = cmp.Or(s.err, err); err != nil {
		return nil
	}
	s.cached = at
	return s.cache
}

func (s *spill) release(at extent) {
	if at.file.chunks--; at.file.chunks > 0 {
		return
	}
	if s.current == at.file {
		s.current = nil
	}
	// A node empties the folder when it starts, so a failure here leaks nothing for good.
	_ = at.file.Close()
	_ = s.fs.Remove(at.file.path)
}
