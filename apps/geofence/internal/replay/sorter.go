package replay

import (
	"bufio"
	"cmp"
	"container/heap"
	"fmt"
	"io"
	"os"
	"slices"
)

const (
	runRecords       = 1 << 18 // 12 MiB
	mergeBufferBytes = 8 << 20 // shared among the runs
)

// sorter orders records by time, and those of one time as they came. Whenever
// it holds a run's worth it sorts them onto a temporary file, to merge later.
type sorter struct {
	runLength int
	held      []record
	spill     *os.File // whole runs, end to end
	runs      int
}

func (s *sorter) add(r record) error {
	if len(s.held) == s.runLength {
		if err := s.spillRun(); err != nil {
			return fmt.Errorf("sorting needs %d bytes a fix in %s, which TMPDIR changes: %w", recordBytes, os.TempDir(), err)
		}
	}
	r.order = int32(len(s.held))
	s.held = append(s.held, r)
	return nil
}

func (s *sorter) spillRun() (err error) {
	if s.spill == nil {
		if s.spill, err = os.CreateTemp("", "geofence-sort-"); err != nil {
			return err
		}
		_ = os.Remove(s.spill.Name()) // so that not even a kill leaves it; Windows refuses, and close tries again
	}
	slices.SortFunc(s.held, compare)
	out := bufio.NewWriterSize(s.spill, 64<<10)
	for i := range s.held {
		if _, err := out.Write(s.held[i].appendTo(out.AvailableBuffer())); err != nil {
			return err
		}
	}
	s.held, s.runs = s.held[:0], s.runs+1
	return out.Flush()
}

func (s *sorter) close() {
	if s.spill != nil {
		s.spill.Close()
		_ = os.Remove(s.spill.Name())
	}
}

// each calls take with every record in order, until it fails.
func (s *sorter) each(take func(*record) error) error {
	slices.SortFunc(s.held, compare)
	var runs runHeap
	if len(s.held) > 0 {
		runs = append(runs, &run{number: int32(s.runs), held: s.held, left: len(s.held)})
	}
	for i := range s.runs {
		size := int64(s.runLength) * recordBytes
		section := io.NewSectionReader(s.spill, int64(i)*size, size)
		runs = append(runs, &run{number: int32(i), file: bufio.NewReaderSize(section, max(4<<10, mergeBufferBytes/s.runs)), left: s.runLength})
	}
	for _, r := range runs {
		if err := r.advance(); err != nil {
			return err
		}
	}
	for heap.Init(&runs); len(runs) > 0; {
		if err := take(&runs[0].head); err != nil {
			return err
		} else if runs[0].left == 0 {
			heap.Pop(&runs)
		} else if err := runs[0].advance(); err != nil {
			return err
		} else {
			heap.Fix(&runs, 0)
		}
	}
	return nil
}

func compare(a, b record) int {
	if a.seconds != b.seconds {
		return cmp.Compare(a.seconds, b.seconds)
	}
	return cmp.Or(cmp.Compare(a.nanos, b.nanos), cmp.Compare(a.order, b.order))
}

// run is sorted records, in the file or in memory.
type run struct {
	number int32
	head   record
	left   int // after the head
	file   *bufio.Reader
	held   []record
}

func (r *run) advance() error {
	if r.file == nil {
		r.head = r.held[len(r.held)-r.left]
	} else if err := r.head.readFrom(r.file); err != nil {
		return fmt.Errorf("reading back the sorted fixes: %w", err)
	}
	r.head.order, r.left = r.number, r.left-1
	return nil
}

// runHeap has the run with the earliest head on top.
type runHeap []*run

func (h runHeap) Len() int           { return len(h) }
func (h runHeap) Less(i, j int) bool { return compare(h[i].head, h[j].head) < 0 }
func (h runHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *runHeap) Push(r any)        { *h = append(*h, r.(*run)) }

func (h *runHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
