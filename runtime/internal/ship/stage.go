package ship

import (
	"errors"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/journal"
)

// Stage is a snapshot on its way into a new generation of a journal. Until it is
// installed, the journal is as it was.
type Stage struct {
	// Partial is how much has come.
	Partial Partial

	journal  *journal.Journal
	snapshot *journal.Snapshot
	chunks   []byte
}

// NewStage begins the snapshot at base. The journal must commit none of its own meanwhile.
func NewStage(options journal.Options, base journal.Position) (*Stage, error) {
	j, err := journal.BeginGeneration(options, base)
	if err != nil {
		return nil, err
	}
	snapshot, err := j.BeginSnapshot(base)
	if err != nil {
		return nil, errors.Join(err, j.Close())
	}
	return &Stage{Partial: Partial{Base: base}, journal: j, snapshot: snapshot}, nil
}

// Add checks and stores a bundle of chunks.
func (s *Stage) Add(bundle []byte) (err error) {
	if s.chunks, err = Unpack(s.chunks[:0], bundle); err != nil {
		return err
	}
	for rest := s.chunks; len(rest) > 0; {
		b, err := block.Parse(rest, journal.MaxBlockBytes)
		if err != nil {
			return err
		} else if b.Kind() != journal.KindChunk {
			return errors.New("a bundle holds what is not part of a snapshot")
		}
		rest = rest[len(b):]
	}
	s.Partial.add(s.chunks)
	return s.snapshot.Write(s.chunks)
}

// Install makes the snapshot replace the journal, which must then be opened
// again. After an error it may hold either history.
func (s *Stage) Install() error { return s.snapshot.Commit() }

// Close ends the stage, and discards it unless it has been installed.
func (s *Stage) Close() {
	s.snapshot.Abort()
	_ = s.journal.Close() // it has no records
}
