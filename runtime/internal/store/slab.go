package store

import (
	"math/bits"
	"unsafe"

	"github.com/tandem-platform/tandem/internal/prefetch"
)

const (
	pageRows = 256

	// MaxEntities is the limit on the entities of one type.
	MaxEntities = 1 << 28
)

// slab hands out numbered rows that never move.
//
// A page is a slice, and not a pointer to an array, because Go checks a pointer for nil by
// reading from it. That would be a second miss in the processor's cache for each row.
type slab[Row any] struct {
	pages     [][]Row
	used      []usedRows // by page; apart from the rows, so that it stays in the cache
	full      []uint64   // a bit for each page
	firstRoom int        // every word of full before this one is all ones
	spare     []Row
	count     int
	huge      prefetch.HugePages
}

type usedRows [pageRows / 64]uint64

const allOnes = ^uint64(0)

// at returns a row that is known to be in use.
func (s *slab[Row]) at(slot uint32) *Row { return &s.pages[slot/pageRows][slot%pageRows] }

// find returns a row, or nil if it is not in use.
func (s *slab[Row]) find(slot uint32) *Row {
	if number := int(slot / pageRows); number < len(s.used) && s.used[number][slot%pageRows/64]&(1<<(slot%64)) != 0 {
		return s.at(slot)
	}
	return nil
}

// peek is a quicker find, which may return a zero row for a slot that is not in use.
func (s *slab[Row]) peek(slot uint32) *Row {
	if number := int(slot / pageRows); number < len(s.pages) && int(slot%pageRows) < len(s.pages[number]) {
		return &s.pages[number][slot%pageRows]
	}
	return nil
}

// nextUsed returns the first slot in use from one on.
func (s *slab[Row]) nextUsed(from uint32) (slot uint32, found bool) {
	for slot = from; int(slot/pageRows) < len(s.used); slot += 64 - slot%64 {
		if used := s.used[slot/pageRows][slot%pageRows/64] >> (slot % 64); used != 0 {
			return slot + uint32(bits.TrailingZeros64(used)), true
		}
	}
	return 0, false
}

// lowestFree packs rows towards the front, so that later pages empty out.
func (s *slab[Row]) lowestFree() uint32 {
	for s.firstRoom < len(s.full) && s.full[s.firstRoom] == allOnes {
		s.firstRoom++
	}
	number := s.firstRoom * 64
	if s.firstRoom < len(s.full) {
		number += bits.TrailingZeros64(^s.full[s.firstRoom])
	}
	slot := number * pageRows
	if number < len(s.used) {
		for _, used := range s.used[number] {
			slot += bits.TrailingZeros64(^used)
			if used != allOnes {
				break
			}
		}
	}
	return uint32(slot)
}

// claim returns the zeroed row of a free slot.
func (s *slab[Row]) claim(slot uint32) *Row {
	number := int(slot / pageRows)
	if number >= len(s.pages) {
		s.pages = append(s.pages, make([][]Row, number+1-len(s.pages))...)
		s.used = append(s.used, make([]usedRows, number+1-len(s.used))...)
		s.full = append(s.full, make([]uint64, number/64+1-len(s.full))...)
	}
	p := s.pages[number]
	if p == nil {
		p, s.spare = s.spare, nil
		if p == nil {
			p = make([]Row, pageRows)
			s.pages[number] = p
			s.useHugePages(number)
		}
		s.pages[number] = p
	}
	s.used[number][slot%pageRows/64] |= 1 << (slot % 64)
	if s.used[number] == (usedRows{allOnes, allOnes, allOnes, allOnes}) {
		s.full[number/64] |= 1 << (number % 64)
	}
	s.count++
	return &p[slot%pageRows]
}

// release frees a slot, and its page if that leaves it empty.
func (s *slab[Row]) release(slot uint32) {
	var zero Row
	number := int(slot / pageRows)
	p := s.pages[number]
	p[slot%pageRows] = zero
	s.used[number][slot%pageRows/64] &^= 1 << (slot % 64)
	s.full[number/64] &^= 1 << (number % 64)
	s.firstRoom = min(s.firstRoom, number/64)
	s.count--
	if s.used[number] == (usedRows{}) {
		s.pages[number], s.spare = nil, p
	}
}

// useHugePages is called for a page that is new. The one that makes the slab large brings in those before it.
func (s *slab[Row]) useHugePages(number int) {
	var row Row
	firstLarge := int(prefetch.HugeTableBytes / (pageRows * max(unsafe.Sizeof(row), 1)))
	switch {
	case number > firstLarge:
		s.huge.Add(unsafe.Pointer(&s.pages[number][0]))
	case number == firstLarge:
		for _, page := range s.pages[:number+1] {
			if page != nil {
				s.huge.Add(unsafe.Pointer(&page[0]))
			}
		}
	}
}
