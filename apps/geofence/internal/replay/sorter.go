package replay

import (
	"fmt"
	"os"
	"slices"
	"sync/atomic"

	"github.com/tandem-platform/tandem/apps/internal/extsort"
)

// While a run is being sorted onto the file, so many batches of records may wait. Then the reader waits too.
const (
	batchBytes = 4096 * recordBytes
	maxBatches = 32
)

// sorter orders records by time on a goroutine of its own, while the caller's reads the next.
type sorter struct {
	records extsort.Sorter // the goroutine's, until done is closed
	batch   []byte
	full    chan []byte // nil once it is closed
	empty   chan []byte
	done    chan struct{}
	failure atomic.Pointer[error]
}

func newSorter() *sorter {
	s := &sorter{
		records: extsort.Sorter{KeyBytes: timeBytes, RunBytes: runBytes},
		full:    make(chan []byte, maxBatches), empty: make(chan []byte, maxBatches), done: make(chan struct{}),
	}
	for range maxBatches {
		s.empty <- nil
	}
	s.batch = <-s.empty
	go s.run(s.full)
	return s
}

func (s *sorter) run(batches <-chan []byte) {
	defer close(s.done)
	var err error
	for batch := range batches {
		for item := range slices.Chunk(batch, recordBytes) {
			if err == nil {
				err = s.records.Add(item)
			}
		}
		if err != nil {
			s.failure.Store(new(fmt.Errorf("sorting needs %d bytes a fix in %s, which TMPDIR changes: %w", recordBytes+extsort.LengthBytes, os.TempDir(), err)))
		}
		s.empty <- batch[:0]
	}
}

// add may return the error of an earlier record.
func (s *sorter) add(r *record) error {
	if s.batch = r.appendTo(s.batch); len(s.batch) >= batchBytes {
		s.full <- s.batch
		s.batch = <-s.empty
	}
	return s.err()
}

func (s *sorter) err() error {
	if failure := s.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// finish waits until records has all that were added. No more may be.
func (s *sorter) finish() error {
	if s.full != nil {
		s.full <- s.batch
		close(s.full)
		s.full = nil
	}
	<-s.done
	return s.err()
}

// Close deletes any temporary file.
func (s *sorter) Close() {
	_ = s.finish() // the records are no longer wanted
	s.records.Close()
}
