package feed

import (
	"bufio"
	"bytes"
	"cmp"
	"container/heap"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
)

// An item is a key, whose bytes sort as it does, a length (2 bytes) and a bar. The key is
// the market time (8), the symbol (32), the file (4) and the place in that (4).
const (
	symbolAt  = 8
	originAt  = symbolAt + 32
	keyBytes  = originAt + 8
	headBytes = keyBytes + 2

	runBytes = 32 << 20
)

// origin is where a bar was read.
type origin struct{ file, place uint32 }

// sorter is a merge sort, whose runs are in one temporary file.
type sorter struct {
	limit  int // of a run's bytes; zero is runBytes
	items  []byte
	starts []uint32

	file *os.File
	ends []int64 // of the runs in it
}

func (s *sorter) add(bar *market.Bar, at origin) error {
	start := len(s.items)
	b := binary.BigEndian.AppendUint64(s.items, uint64(market.KnownAt(bar.Time, bar.Daily).UnixNano())^1<<63)
	b = append(b, make([]byte, originAt-symbolAt)...)
	copy(b[start+symbolAt:], bar.Symbol.String())
	b = bar.AppendTo(append(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(b, at.file), at.place), 0, 0))
	binary.BigEndian.PutUint16(b[start+keyBytes:], uint16(len(b)-start-headBytes))
	if s.items, s.starts = b, append(s.starts, uint32(start)); len(b) < cmp.Or(s.limit, runBytes) {
		return nil
	}
	return s.spill()
}

func sizeOf(head []byte) int { return headBytes + int(binary.BigEndian.Uint16(head[keyBytes:])) }

// drain visits the items that are in memory, in order.
func (s *sorter) drain(visit func(item []byte) error) error {
	slices.SortFunc(s.starts, func(a, b uint32) int { return bytes.Compare(s.items[a:a+keyBytes], s.items[b:b+keyBytes]) })
	for _, start := range s.starts {
		if err := visit(s.items[start:][:sizeOf(s.items[start:])]); err != nil {
			return err
		}
	}
	s.items, s.starts = s.items[:0], s.starts[:0]
	return nil
}

func (s *sorter) spill() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "quotes-"); err != nil {
			return err
		}
		_ = os.Remove(s.file.Name()) // now, so that no kill leaves it; where that cannot be done, close does it
		s.ends = []int64{0}
	}
	s.ends = append(s.ends, s.ends[len(s.ends)-1]+int64(len(s.items)))
	out := bufio.NewWriterSize(s.file, 256<<10)
	return errors.Join(s.drain(func(item []byte) error {
		_, err := out.Write(item)
		return err
	}), out.Flush())
}

func (s *sorter) each(visit func(encoded []byte, at origin) error) error {
	visitItem := func(item []byte) error {
		return visit(item[headBytes:], origin{binary.BigEndian.Uint32(item[originAt:]), binary.BigEndian.Uint32(item[originAt+4:])})
	}
	if s.file == nil {
		return s.drain(visitItem)
	} else if err := s.spill(); err != nil {
		return err
	}
	s.items, s.starts = nil, nil
	var all runs
	for i, end := range s.ends[1:] {
		r := &run{in: bufio.NewReaderSize(io.NewSectionReader(s.file, s.ends[i], end-s.ends[i]), 32<<10)}
		if err := r.advance(); err == nil {
			heap.Push(&all, r)
		} else if !errors.Is(err, io.EOF) {
			return err
		}
	}
	for len(all) > 0 {
		if err := visitItem(all[0].item); err != nil {
			return err
		} else if err := all[0].advance(); err == nil {
			heap.Fix(&all, 0)
		} else if heap.Pop(&all); !errors.Is(err, io.EOF) {
			return err
		}
	}
	return nil
}

func (s *sorter) close() {
	if s.file != nil {
		s.file.Close()
		_ = os.Remove(s.file.Name()) // it has usually gone
	}
}

type run struct {
	in   *bufio.Reader
	item []byte
}

func (r *run) advance() error {
	_, _ = r.in.Discard(len(r.item)) // it is in the buffer
	head, err := r.in.Peek(headBytes)
	if err == nil {
		r.item, err = r.in.Peek(sizeOf(head))
	}
	return err
}

// runs is a heap.
type runs []*run

func (h runs) Len() int { return len(h) }
func (h runs) Less(i, j int) bool {
	return bytes.Compare(h[i].item[:keyBytes], h[j].item[:keyBytes]) < 0
}
func (h runs) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *runs) Push(r any)   { *h = append(*h, r.(*run)) }

func (h *runs) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil // nobody looks
}
