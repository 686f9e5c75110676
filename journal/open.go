package journal

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/vfs"
)

// Replay receives a journal's content as it is opened. Nothing passed to its
// functions is valid after they return.
type Replay struct {
	Chunk  func(ops []byte) error
	Record func(Record) error

	// Synced is a record that the caller knows to have been fsynced here, or 0.
	Synced uint64

	// Salvage cuts the journal at a damaged record instead of refusing it.
	Salvage bool

	// BeforeCut, unless it is nil, is called before Open cuts off what may hold whole records.
	BeforeCut func(Recovery) error
}

// Recovery is what Open found. With a *Damage, it says how far the journal can be read, and how far it went.
type Recovery struct {
	Last          Position
	Synced        uint64 // the last record known to have been fsynced
	Stable        uint64 // the last known to have been stable
	SnapshotBytes int64
	RecordBytes   int64   // since the snapshot
	Cut           *Damage // where a tail was cut off, if one was
	SyncedLost    uint64  // how many of the records cut off had been fsynced
}

// ErrEmpty is the cause of the Damage to a folder that holds no journal.
var ErrEmpty = errors.New("it holds no snapshot")

// Open replays a journal, cuts off a torn tail, and makes the rest durable.
//
// A bad block is a torn tail only if nothing shows that it was fsynced: unsynced
// writes reach the disk in any order. A file that ends inside its last record is
// cut too. Anything else is refused, as a *Damage, and the files are left as they were.
func Open(options Options, replay Replay) (*Journal, Recovery, error) {
	generation, snapshot, err := latestSnapshot(options.root())
	if err != nil {
		return nil, Recovery{Synced: replay.Synced}, err
	}
	r := recoverer{replay: replay, folder: options.root().generation(generation)}
	if err := r.read(snapshot); err != nil {
		return nil, r.Recovery, err
	}
	if err := r.repair(); err != nil {
		return nil, Recovery{}, err
	}
	if err := removeLeftovers(options.root(), generation); err != nil {
		return nil, Recovery{}, err
	}
	r.Stable = min(r.Stable, r.Last.Seq)
	j, err := resume(options, generation, r.Last, r.Stable)
	if err == nil {
		j.snapshot.Store(snapshot)
	}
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
	kept   []extent

	recordsMayFollow bool // the cut is not simply where the last file ends
}

// extent is the sound part of a segment: [0, end), of which [synced, end) may
// not have reached the disk.
type extent struct {
	name        string
	synced, end int64
}

func (r *recoverer) read(snapshot uint64) error {
	noted, marksErr := readMarks(r.folder)
	r.Synced = max(noted.synced, snapshot, r.replay.Synced)
	r.Stable = max(noted.stable, snapshot) // a snapshot counts only once it is stable
	base, size, err := readSnapshot(r.folder, snapshot, r.replay.Chunk)
	if err != nil {
		return err
	}
	r.Last = base
	r.SnapshotBytes = size
	if err := r.readSegments(); err != nil {
		return err
	}
	return r.judgeEnd(marksErr)
}

func (r *recoverer) readSegments() error {
	numbers, err := r.folder.numbers(segmentSuffix)
	if err != nil {
		return err
	}
	base := r.Last.Seq
	for _, first := range numbers {
		name := r.folder.name(first, segmentSuffix)
		switch {
		case first <= base:
		case r.Cut != nil:
			r.recordsMayFollow = true
		case first != r.Last.Seq+1:
			r.recordsMayFollow = true
			r.cutAtMissingSegment()
		default:
			if err := r.readSegment(name); err != nil {
				return err
			}
		}
		if r.Cut != nil {
			synced, err := searchSyncPoints(r.folder.fs, name)
			if err != nil {
				return err
			}
			r.Synced = max(r.Synced, synced)
		}
	}
	return nil
}

// judgeEnd returns a *Damage if records that were fsynced may be missing from the end.
func (r *recoverer) judgeEnd(marksErr error) error {
	if r.Last.Seq < r.Synced {
		r.SyncedLost = r.Synced - r.Last.Seq
		if r.Cut == nil {
			r.cutAtMissingSegment()
		}
	}
	endsInLastRecord := r.SyncedLost == 1 && errors.Is(r.Cut, block.ErrShort)
	switch {
	case r.replay.Salvage:
		return nil
	case r.SyncedLost > 0 && !endsInLastRecord:
		// Were a power cut to set the marks back, this could pass for a torn tail.
		if file, err := r.folder.fs.Open(r.folder.marksName()); err == nil {
			_ = errors.Join(file.Sync(), file.Close())
		}
		r.Cut.Salvageable = true
		return r.Cut
	case marksErr != nil:
		cause := fmt.Errorf("without it nothing shows that record %d was the last: %w", r.Last.Seq, marksErr)
		return &Damage{File: r.folder.marksName(), Cause: cause, Salvageable: true}
	}
	return nil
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
			record, err = checkBlock(b, offset == 0, r.Last)
		}
		var unreadable *fs.PathError
		switch {
		case errors.Is(err, ErrVersion), errors.As(err, &unreadable):
			return fmt.Errorf("%s at offset %d: %w", name, offset, err)
		case err != nil:
			r.Cut = &Damage{File: name, Offset: offset, Cause: err}
			r.recordsMayFollow = !errors.Is(err, block.ErrShort)
		case b.Kind() == KindRecord:
			if err := r.replay.Record(record); err != nil {
				return fmt.Errorf("%s at offset %d: %w", name, offset, err)
			}
			r.Last, sound.end = record.Position, scanner.Offset()
			r.RecordBytes += int64(len(b))
			r.Stable = max(r.Stable, record.Stable)
			if record.Seq <= r.Synced {
				sound.synced = sound.end
			}
		}
	}
	if sound.end > 0 {
		r.kept = append(r.kept, sound)
	}
	return nil
}

// checkBlock checks that a segment's block may follow a position. For a header or a sync point, it returns an empty record at that position.
func checkBlock(b block.Block, isHeader bool, last Position) (Record, error) {
	if isHeader {
		after, err := parseHeader(b, segmentVersion)
		if err == nil && after != last {
			err = fmt.Errorf("the file follows record %v, not %v", after, last)
		}
		return Record{Position: last}, err
	}
	if b.Kind() == kindSyncPoint {
		return Record{Position: last}, nil
	}
	record, err := ParseRecord(b)
	if err != nil {
		return Record{}, err
	}
	return record, follows(record.Position, last)
}

// repair leaves exactly the kept records on disk, durably.
func (r *recoverer) repair() error {
	if err := r.prepareCut(); err != nil {
		return err
	}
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

// prepareCut lets the caller set the journal aside. It then replaces the last
// segment with a copy, so that cutting that leaves the links to it whole.
func (r *recoverer) prepareCut() error {
	if r.Cut == nil {
		return nil
	}
	if r.recordsMayFollow && r.replay.BeforeCut != nil {
		if err := r.replay.BeforeCut(r.Recovery); err != nil {
			return err
		}
	}
	if !r.recordsMayFollow || len(r.kept) == 0 {
		return nil
	}
	name := r.kept[len(r.kept)-1].name
	temporary := r.folder.name(r.Last.Seq, unfinishedSuffix)
	if err := vfs.Copy(r.folder.fs, name, temporary); err != nil {
		return err
	}
	return r.folder.fs.Rename(temporary, name)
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
