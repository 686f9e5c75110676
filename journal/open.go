package journal

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/tandem-platform/tandem/journal/block"
	"github.com/tandem-platform/tandem/journal/vfs"
)

// Replay receives a journal's content as it is opened. Nothing passed to its
// functions is valid after they return.
type Replay struct {
	Chunk  func(ops []byte) error
	Record func(Record) error

	// Salvage cuts the journal at a damaged record instead of refusing it.
	Salvage bool
}

// Recovery is what Open found.
type Recovery struct {
	Last          Position
	SnapshotBytes int64
	RecordBytes   int64   // since the snapshot
	Cut           *Damage // where a tail was cut off, if one was
	SyncedLost    uint64  // how many of the records cut off had been fsynced
}

// ErrEmpty is the cause of the Damage to a folder that holds no journal.
var ErrEmpty = errors.New("it holds no snapshot")

// Open replays a journal, cuts off a torn tail, and makes the rest durable.
//
// A bad block after the synced mark is a torn tail: unsynced writes reach the
// disk in any order. So is a file that ends inside its last record. Any other
// is refused, as a *Damage, and the files are left as they were.
func Open(options Options, replay Replay) (*Journal, Recovery, error) {
	generation, snapshot, err := latestSnapshot(options.root())
	if err != nil {
		return nil, Recovery{}, err
	}
	r := recoverer{replay: replay, folder: options.root().generation(generation)}
	r.synced = readMarks(r.folder).synced
	if r.Last, r.SnapshotBytes, err = readSnapshot(r.folder, snapshot, replay.Chunk); err != nil {
		return nil, Recovery{}, err
	}
	if err := r.readSegments(); err != nil {
		return nil, Recovery{}, err
	}
	if err := r.repair(); err != nil {
		return nil, Recovery{}, err
	}
	if err := removeLeftovers(options.root(), generation); err != nil {
		return nil, Recovery{}, err
	}
	j, err := resume(options, generation, r.Last)
	return j, r.Recovery, err
}

func latestSnapshot(root folder) (generation, seq uint64, err error) {
	generations, err := root.numbers(generationSuffix)
	if err != nil {
		return 0, 0, err
	}
	for _, generation := range slices.Backward(generations) {
		snapshots, err := root.generation(generation).numbers(snapshotSuffix)
		if err != nil {
			return 0, 0, err
		}
		if len(snapshots) > 0 {
			return generation, slices.Max(snapshots), nil
		}
	}
	return 0, 0, &Damage{File: root.path, Cause: ErrEmpty}
}

type recoverer struct {
	Recovery
	replay Replay
	folder folder
	synced uint64
	kept   []extent
}

// extent is the sound part of a segment: [0, end), of which [synced, end) may
// not have reached the disk.
type extent struct {
	name        string
	synced, end int64
}

func (r *recoverer) readSegments() error {
	numbers, err := r.folder.numbers(segmentSuffix)
	if err != nil {
		return err
	}
	base := r.Last.Seq
	for _, first := range numbers {
		if first <= base || r.Cut != nil {
			continue
		}
		if first != r.Last.Seq+1 {
			r.cutAtMissingSegment()
		} else if err := r.readSegment(r.folder.name(first, segmentSuffix)); err != nil {
			return err
		}
	}
	if r.Last.Seq >= r.synced {
		return nil
	}
	if r.Cut == nil {
		r.cutAtMissingSegment()
	}
	r.SyncedLost = r.synced - r.Last.Seq
	if r.replay.Salvage || r.SyncedLost == 1 && errors.Is(r.Cut, block.ErrShort) {
		return nil
	}
	// Were a power cut to set the mark back, this would pass for a torn tail.
	if mark, err := r.folder.fs.Open(r.folder.marksName()); err == nil {
		_, _ = mark.Sync(), mark.Close()
	}
	r.Cut.Salvageable = true
	return r.Cut
}

// cutAtMissingSegment notes that the records after r.Last are in no file.
func (r *recoverer) cutAtMissingSegment() {
	r.Cut = &Damage{File: r.folder.name(r.Last.Seq+1, segmentSuffix), Cause: fs.ErrNotExist}
	if n := len(r.kept); n > 0 {
		cause := fmt.Errorf("record %d is neither here nor in a following file: %w", r.Last.Seq+1, block.ErrShort)
		r.Cut = &Damage{File: r.kept[n-1].name, Offset: r.kept[n-1].end, Cause: cause}
	}
}

func (r *recoverer) readSegment(name string) error {
	file, err := r.folder.fs.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	scanner := block.NewScanner(vfs.Stream(file, 0), MaxBlockBytes)
	sound := extent{name: name}
	for r.Cut == nil {
		offset := scanner.Offset()
		b, err := scanner.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		var record Record
		if err == nil {
			record, err = r.check(b, offset == 0)
		}
		var unreadable *fs.PathError
		switch {
		case errors.Is(err, ErrVersion), errors.As(err, &unreadable):
			return fmt.Errorf("%s at offset %d: %w", name, offset, err)
		case err != nil:
			r.Cut = &Damage{File: name, Offset: offset, Cause: err}
		case offset > 0:
			if err := r.replay.Record(record); err != nil {
				return fmt.Errorf("%s at offset %d: %w", name, offset, err)
			}
			r.Last, sound.end = record.Position, scanner.Offset()
			r.RecordBytes += int64(len(b))
			if record.Seq <= r.synced {
				sound.synced = sound.end
			}
		}
	}
	if sound.end > 0 {
		r.kept = append(r.kept, sound)
	}
	return nil
}

func (r *recoverer) check(b block.Block, isHeader bool) (Record, error) {
	if isHeader {
		after, err := parseHeader(b)
		if err == nil && after != r.Last {
			err = fmt.Errorf("the file follows record %v, not %v", after, r.Last)
		}
		return Record{}, err
	}
	record, err := ParseRecord(b)
	if err != nil {
		return Record{}, err
	}
	return record, follows(record.Position, r.Last)
}

// repair leaves exactly the kept records on disk, durably.
func (r *recoverer) repair() error {
	if err := r.folder.remove(segmentSuffix, func(first uint64) bool { return first > r.Last.Seq }); err != nil {
		return err
	}
	for i, e := range r.kept {
		// The last may have been cut by an Open that did not live to sync it.
		if e.synced == e.end && i < len(r.kept)-1 {
			continue
		}
		file, err := r.folder.fs.Open(e.name)
		if err != nil {
			return err
		}
		if err := errors.Join(e.rewrite(file), file.Close()); err != nil {
			return err
		}
	}
	return r.folder.fs.SyncDir(r.folder.path)
}

// rewrite writes the unsynced part again before syncing it. After a failed
// fsync Linux marks pages clean, so they read back without being on disk.
func (e extent) rewrite(file vfs.File) error {
	if err := file.Truncate(e.end); err != nil {
		return err
	}
	if _, err := io.CopyN(io.NewOffsetWriter(file, e.synced), vfs.Stream(file, e.synced), e.end-e.synced); err != nil {
		return err
	}
	return file.Sync()
}
