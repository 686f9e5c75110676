// Package extsort sorts more items than fit in memory, by a merge sort whose runs are in one temporary file.
package extsort

import (
	"bufio"
	"bytes"
	"cmp"
	"container/heap"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

const (
	// LengthBytes is what the file holds for each item, besides the item.
	LengthBytes = 2

	// MaxItemBytes lets an item fit in the smallest buffer of a merge.
	MaxItemBytes = minBufferBytes - LengthBytes

	minBufferBytes, maxBufferBytes = 4 << 10, 64 << 10
	mergeBytes                     = 8 << 20 // shared among the runs' buffers
)

// Sorter orders items by the bytes of their keys, and those with equal keys as they came.
type Sorter struct {
	KeyBytes int // an item starts with its key
	RunBytes int // how much is held in memory before it is sorted onto the file

	held  []byte // items, each after its length
	index []slot

	file *os.File
	ends []int64 // of the runs in the file, after a zero
}

// slot is where an item is held. The start of its key settles most comparisons, which spares the processor's cache.
type slot struct {
	prefix uint64
	start  int
}

// Add copies an item.
func (s *Sorter) Add(item []byte) error {
	if len(item) < s.KeyBytes || len(item) > MaxItemBytes {
		return fmt.Errorf("an item to sort has %d bytes; it must have from %d to %d", len(item), s.KeyBytes, MaxItemBytes)
	}
	var prefix [8]byte
	copy(prefix[:], item[:s.KeyBytes])
	s.index = append(s.index, slot{binary.BigEndian.Uint64(prefix[:]), len(s.held)})
	s.held = append(binary.BigEndian.AppendUint16(s.held, uint16(len(item))), item...)
	if len(s.held) < s.RunBytes {
		return nil
	}
	return s.spill()
}

// An entry is an item after its length. sizeOf takes at least that length.
func sizeOf(entry []byte) int { return LengthBytes + int(binary.BigEndian.Uint16(entry)) }

func (s *Sorter) key(entry []byte) []byte { return entry[LengthBytes : LengthBytes+s.KeyBytes] }

// drain visits the entries that are in memory, in order.
func (s *Sorter) drain(visit func(entry []byte) error) error {
	slices.SortFunc(s.index, func(a, b slot) int {
		if a.prefix != b.prefix {
			return cmp.Compare(a.prefix, b.prefix)
		}
		return cmp.Or(bytes.Compare(s.key(s.held[a.start:]), s.key(s.held[b.start:])), a.start-b.start)
	})
	for _, at := range s.index {
		rest := s.held[at.start:]
		if err := visit(rest[:sizeOf(rest)]); err != nil {
			return err
		}
	}
	s.held, s.index = s.held[:0], s.index[:0]
	return nil
}

func (s *Sorter) spill() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "tandem-sort-"); err != nil {
			return err
		}
		_ = os.Remove(s.file.Name()) // now, so that no kill leaves it; Windows refuses, and Close tries again
		s.ends = []int64{0}
	}
	s.ends = append(s.ends, s.ends[len(s.ends)-1]+int64(len(s.held)))
	out := bufio.NewWriterSize(s.file, 256<<10)
	err = s.drain(func(entry []byte) error {
		_, err := out.Write(entry)
		return err
	})
	return cmp.Or(err, out.Flush())
}

// Each visits every item in order, once, until visit fails. An item is valid until visit returns.
func (s *Sorter) Each(visit func(item []byte) error) error {
	if s.file == nil {
		return s.drain(func(entry []byte) error { return visit(entry[LengthBytes:]) })
	}
	if err := s.spill(); err != nil {
		return err
	}
	s.held, s.index = nil, nil
	// Each run starts with no key, so all are read once before any is visited.
	var all runs
	bufferBytes := min(max(mergeBytes/len(s.ends), minBufferBytes), maxBufferBytes)
	for i, end := range s.ends[1:] {
		section := io.NewSectionReader(s.file, s.ends[i], end-s.ends[i])
		all = append(all, &run{number: i, in: bufio.NewReaderSize(section, bufferBytes)})
	}
	for len(all) > 0 {
		first := all[0]
		if first.entry != nil {
			if err := visit(first.entry[LengthBytes:]); err != nil {
				return err
			}
		}
		switch err := first.advance(); {
		case err == nil:
			first.key = s.key(first.entry)
			heap.Fix(&all, 0)
		case errors.Is(err, io.EOF):
			heap.Pop(&all)
		default:
			return fmt.Errorf("reading back what was sorted: %w", err)
		}
	}
	return nil
}

// Close deletes any temporary file.
func (s *Sorter) Close() {
	if s.file != nil {
		s.file.Close()
		_ = os.Remove(s.file.Name()) // it has usually gone
	}
}

// run is a sorted part of the file.
type run struct {
	number     int
	in         *bufio.Reader
	entry, key []byte
}

func (r *run) advance() error {
	_, _ = r.in.Discard(len(r.entry)) // it is in the buffer
	length, err := r.in.Peek(LengthBytes)
	if err == nil {
		r.entry, err = r.in.Peek(sizeOf(length))
	}
	return err
}

// runs is a heap, with the least key on top.
type runs []*run

func (h runs) Less(i, j int) bool {
	return cmp.Or(bytes.Compare(h[i].key, h[j].key), h[i].number-h[j].number) < 0
}

func (h runs) Len() int      { return len(h) }
func (h runs) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *runs) Push(r any)   { *h = append(*h, r.(*run)) }

func (h *runs) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil // Each does not use it
}
