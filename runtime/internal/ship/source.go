package ship

import (
	"errors"
	"hash/crc32"
	"io"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal"
)

// ErrNeedsSnapshot says that the journal has no snapshot late enough to start from.
var ErrNeedsSnapshot = errors.New("a new snapshot must be taken first")

// Request is what a standby has.
type Request struct {
	Last       journal.Position
	Distrusted bool // its state must be replaced, whatever its records
	Partial    Partial
}

// Partial is the start of a snapshot. Two nodes' snapshots of one record have
// their rows in different orders, which the sum tells apart.
type Partial struct {
	Base  journal.Position
	Bytes uint64
	Sum   uint32
}

func (p *Partial) add(chunks []byte) {
	p.Bytes, p.Sum = p.Bytes+uint64(len(chunks)), crc32.Update(p.Sum, crc32.IEEETable, chunks)
}

// Plan is what a standby is sent: the records after Base, or else the state at Base.
type Plan struct {
	Base     journal.Position
	Snapshot bool
	Resumed  bool // the snapshot goes on from the request's Partial

	// Parted says that the standby's last records are not in this history. Those
	// up to Shared are; it is zero if that is not known.
	Parted bool
	Shared journal.Position
}

// Bounds is what the sender knows of its own history.
type Bounds struct {
	// Fork is where it parted from the standby's, if it is known to have.
	Fork *journal.Position
	// Sound is the record before which the journal must not be read, because of damage.
	Sound uint64
}

// Source reads a journal for a standby.
type Source struct {
	Plan Plan
	// Sent is the last record that Next has returned.
	Sent uint64
	// Ended says that Next has returned all of the snapshot.
	Ended bool

	view    *journal.View
	records *journal.Cursor
	chunks  *journal.Chunks
	blocks  []byte
}

// Open decides what a standby needs. If the request's last record is in this
// history, it must have been written to the journal in dir.
func Open(files vfs.FS, dir string, request Request, bounds Bounds) (*Source, error) {
	view, err := journal.Look(files, dir)
	if err != nil {
		return nil, err
	}
	s := &Source{view: view}
	if err := s.plan(request, bounds); err != nil {
		view.Close()
		return nil, err
	}
	return s, nil
}

func (s *Source) plan(request Request, bounds Bounds) error {
	last, latest := request.Last, s.view.Snapshots[len(s.view.Snapshots)-1]
	// A standby may be promoted at any time, so no snapshot should set it back further than it must.
	floor := min(last.Seq, s.view.Last)
	switch {
	case bounds.Fork != nil:
		s.Plan = Plan{Parted: true, Shared: *bounds.Fork}
		floor = bounds.Fork.Seq
	case last.Seq > s.view.Last:
		s.Plan.Parted = true
	case last.Seq < max(bounds.Sound, s.view.Snapshots[0].Seq), last.Seq == 0 && latest.Seq > 0:
	default:
		mine, err := s.positionOf(last.Seq)
		if err != nil {
			return err
		}
		s.Plan.Parted = mine != last
		if !s.Plan.Parted && !request.Distrusted {
			s.Plan.Base, s.Sent = last, last.Seq
			s.records = s.view.Records(last.Seq)
			return nil
		}
	}
	return s.planSnapshot(request.Partial, latest, max(floor, bounds.Sound))
}

func (s *Source) positionOf(seq uint64) (journal.Position, error) {
	if snapshot, _ := s.view.SnapshotBefore(seq); snapshot.Seq == seq {
		chunks, err := snapshot.Chunks()
		if err != nil {
			return journal.Position{}, err
		}
		return chunks.Position, nil
	}
	record, err := s.view.Records(seq - 1).Next()
	return record.Position, err
}

func (s *Source) planSnapshot(partial Partial, latest journal.File, floor uint64) (err error) {
	if latest.Seq < floor {
		return ErrNeedsSnapshot
	}
	if begun, found := s.view.SnapshotBefore(partial.Base.Seq); found && begun.Seq >= floor && partial.Bytes > 0 {
		s.chunks = skip(begun, partial)
	}
	s.Plan.Resumed = s.chunks != nil
	if !s.Plan.Resumed {
		if s.chunks, err = latest.Chunks(); err != nil {
			return err
		}
	}
	s.Plan.Snapshot, s.Plan.Base = true, s.chunks.Position
	return nil
}

// skip returns the rest of a snapshot, or nil unless it starts with partial.
func skip(snapshot journal.File, partial Partial) *journal.Chunks {
	chunks, err := snapshot.Chunks()
	if err != nil || chunks.Position != partial.Base {
		return nil
	}
	read := Partial{Base: partial.Base}
	for read.Bytes < partial.Bytes {
		chunk, err := chunks.Next()
		if chunk == nil || err != nil {
			return nil
		}
		read.add(chunk)
	}
	if read != partial {
		return nil
	}
	return chunks
}

// Next appends a bundle of about so many bytes, before packing, and returns how
// many it was. It goes no further than a record that is stable and has been written.
func (s *Source) Next(b []byte, stable uint64, bytes int) (_ []byte, unpacked int, err error) {
	s.blocks = s.blocks[:0]
	if cap(s.blocks) > 8*bytes {
		s.blocks = nil
	}
	if s.Plan.Snapshot {
		err = s.readChunks(bytes)
	} else {
		err = s.readRecords(stable, bytes)
	}
	if err == nil {
		b, err = pack(b, s.blocks)
	}
	return b, len(s.blocks), err
}

func (s *Source) readChunks(bytes int) error {
	for !s.Ended && len(s.blocks) < bytes {
		chunk, err := s.chunks.Next()
		if err != nil {
			return err
		}
		s.blocks, s.Ended = append(s.blocks, chunk...), chunk == nil
	}
	return nil
}

func (s *Source) readRecords(stable uint64, bytes int) error {
	for s.Sent < stable && len(s.blocks) < bytes {
		if s.Sent >= s.view.Last {
			if err := s.view.Refresh(); err != nil {
				return err
			}
		}
		record, err := s.records.Next()
		if errors.Is(err, io.EOF) {
			return &journal.Damage{File: s.view.Snapshots[0].Name, Cause: errors.New("the records that follow it end too soon")}
		} else if err != nil {
			return err
		}
		s.blocks, s.Sent = append(s.blocks, s.records.Block()...), record.Seq
	}
	return nil
}

// Close lets go of the journal's files.
func (s *Source) Close() { s.view.Close() }
