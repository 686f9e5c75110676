package journal

import (
	"errors"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/vfs"
)

// Syncing a snapshot as it grows keeps the disk's queue short for the journal,
// whose fsync a takeover waits for.
const snapshotSyncBytes = 8 << 20

// Snapshot is a snapshot being written.
type Snapshot struct {
	journal  *Journal
	position Position
	file     vfs.File
	size     int64
	unsynced int
}

// BeginSnapshot starts a snapshot of the state at a checkpoint, at the base
// of a new generation, or at the record that was given to EndSegmentAt.
func (j *Journal) BeginSnapshot(position Position) (*Snapshot, error) {
	file, err := j.options.FS.Create(j.folder.name(position.Seq, unfinishedSuffix))
	if err != nil {
		return nil, err
	}
	s := &Snapshot{journal: j, position: position, file: file}
	if err := s.Write(header(snapshotVersion, position)); err != nil {
		s.Abort()
		return nil, err
	}
	return s, nil
}

// Write adds whole blocks of KindChunk.
func (s *Snapshot) Write(chunks []byte) error {
	n, err := s.file.WriteAt(chunks, s.size)
	s.size += int64(n)
	s.unsynced += n
	if err != nil || s.unsynced < snapshotSyncBytes {
		vfs.StartWriteback(s.file)
		return err
	}
	s.unsynced = 0
	return s.file.Sync()
}

// Commit makes the snapshot count, and removes the history that is not to be
// retained. The journal must have been synced up to the snapshot's position.
func (s *Snapshot) Commit() error {
	j, seq := s.journal, s.position.Seq
	if err := s.Write(block.Append(nil, kindSnapshotEnd, nil)); err != nil {
		return err
	}
	if err := vfs.Publish(j.options.FS, s.file, j.folder.name(seq, unfinishedSuffix), j.folder.name(seq, snapshotSuffix)); err != nil {
		return err
	}
	j.snapshot.Store(seq)
	j.mutex.Lock()
	now := time.Unix(0, j.nanos)
	j.mutex.Unlock()
	holds, _ := Holds(j.options.FS, j.options.Dir) // one that cannot be read has no limit to keep to
	return errors.Join(j.options.Retention.apply(j.folder, holds, seq, now), removeLeftovers(j.options.root(), j.generation))
}

// Abort gives up a snapshot, at any point before Commit has succeeded.
func (s *Snapshot) Abort() {
	// Open removes whatever is left.
	_ = s.file.Close()
	_ = s.journal.options.FS.Remove(s.journal.folder.name(s.position.Seq, unfinishedSuffix))
}

// readSnapshot passes a snapshot's chunks to restore, and returns its position and size.
func readSnapshot(f folder, seq uint64, restore func(ops []byte) error) (Position, int64, error) {
	file, err := f.open(seq, snapshotSuffix)
	if err != nil {
		return Position{}, 0, err
	}
	defer file.close()
	position, err := file.ReadSnapshot(restore)
	return position, file.Size(), err
}

// ReadSnapshot passes a snapshot's chunks to restore, and returns its position.
func (f File) ReadSnapshot(restore func(ops []byte) error) (Position, error) {
	chunks, err := f.Chunks()
	if err != nil {
		return Position{}, err
	}
	for {
		offset := chunks.scanner.Offset()
		chunk, err := chunks.Next()
		if chunk == nil {
			return chunks.Position, err
		}
		if err := restore(chunk.Body()); err != nil {
			return chunks.Position, fmt.Errorf("%s at offset %d: %w", f.Name, offset, err)
		}
	}
}
