package journal

import (
	"errors"
	"io"
	"io/fs"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/vfs"
)

// Scrub reads back from the disk what a restart would need: the latest snapshot, and the
// records that follow it. It runs beside the journal's writer, and holds no file between calls.
type Scrub struct {
	journal  *Journal
	folder   folder
	snapshot uint64
	through  uint64 // the last record to check

	segment uint64 // that is being read, or 0 while the snapshot is
	offset  int64  // of the next block in that file
	last    Position
}

// Scrub starts a check as far as a record that has been synced. It reads through reader, and does not block.
func (j *Journal) Scrub(reader vfs.FS, through uint64) *Scrub {
	return &Scrub{journal: j, folder: folder{reader, j.folder.path}, snapshot: j.snapshot.Load(), through: through}
}

// Done reports whether all has been checked, or has been replaced by a later snapshot.
func (s *Scrub) Done() bool {
	return s.segment != 0 && s.last.Seq >= s.through || s.journal.snapshot.Load() != s.snapshot
}

// Advance checks about so many bytes more, and returns how many. An error
// that is no *Damage says only that a file cannot be opened just now.
func (s *Scrub) Advance(bytes int64) (checked int64, err error) {
	name := s.folder.name(s.snapshot, snapshotSuffix)
	if s.segment != 0 {
		name = s.folder.name(s.segment, segmentSuffix)
	}
	checked, err = s.readFile(name, bytes)
	switch {
	case err == nil, s.Done():
		return checked, nil
	case cannotOpen(err):
		return 0, err
	}
	return checked, &Damage{File: name, Offset: s.offset, Cause: err}
}

// cannotOpen reports whether an error says nothing of a file's content, as when the process has too many open.
func cannotOpen(err error) bool {
	failure, ok := errors.AsType[*fs.PathError](err)
	return ok && failure.Op == "open" && !errors.Is(err, fs.ErrNotExist)
}

func (s *Scrub) readFile(name string, bytes int64) (int64, error) {
	file, err := s.folder.fs.Open(name)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	start := s.offset
	vfs.EvictRange(file, start, bytes)
	defer vfs.EvictRange(file, start, bytes)
	scanner := block.NewScanner(vfs.Stream(file, start), MaxBlockBytes)
	for scanner.Offset() < bytes && !s.Done() {
		ended, err := s.checkNext(scanner)
		if err != nil {
			return scanner.Offset(), err
		}
		s.offset = start + scanner.Offset()
		if ended {
			s.segment = s.last.Seq + 1
			s.offset = 0
			break
		}
	}
	return scanner.Offset(), nil
}

// checkNext checks one block, and reports whether the file has ended.
func (s *Scrub) checkNext(scanner *block.Scanner) (ended bool, err error) {
	if s.segment == 0 && s.offset == 0 {
		s.last, err = readSnapshotHeader(scanner, s.snapshot)
		return false, err
	}
	if s.segment == 0 {
		chunk, err := readChunk(scanner)
		return chunk == nil, err
	}
	b, err := scanner.Next()
	switch {
	case errors.Is(err, io.EOF) && s.last.Seq < s.segment:
		return false, errors.New("the file has no record")
	case errors.Is(err, io.EOF):
		return true, nil
	case err != nil:
		return false, err
	}
	record, err := checkBlock(b, s.offset == 0, s.last)
	if err == nil {
		s.last = record.Position
	}
	return false, err
}
