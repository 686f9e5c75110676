package store

import "math/bits"

const (
	pageRows = 256

	// MaxEntities is the limit on the entities of one type.
	MaxEntities = 1 << 28
)

// slab hands out numbered rows that never move.
type slab[Row any] struct {
	pages     []*page[Row]
	full      []uint64 // a bit for each page
	firstRoom int      // every word of full before this one is all ones
	spare     *page[Row]
	count     int
}

type page[Row any] struct {
	used [pageRows / 64]uint64
	rows [pageRows]Row
}

const allOnes = ^uint64(0)

// at returns a row that is known to be in use.
func (s *slab[Row]) at(slot uint32) *Row { return &s.pages[slot/pageRows].rows[slot%pageRows] }

// find returns a row, or nil if it is not in use.
func (s *slab[Row]) find(slot uint32) *Row {
	if number := int(slot / pageRows); number < len(s.pages) {
		if p := s.pages[number]; p != nil && p.used[slot%pageRows/64]&(1<<(slot%64)) != 0 {
			return &p.rows[slot%pageRows]
		}
	}
	return nil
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
	if number < len(s.pages) && s.pages[number] != nil {
		for _, used := range s.pages[number].used {
			if slot += bits.TrailingZeros64(^used); used != allOnes {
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
		s.pages = append(s.pages, make([]*page[Row], number+1-len(s.pages))...)
		s.full = append(s.full, make([]uint64, number/64+1-len(s.full))...)
	}
	p := s.pages[number]
	if p == nil {
		if p, s.spare = s.spare, nil; p == nil {
			p = new(page[Row])
		}
		s.pages[number] = p
	}
	p.used[slot%pageRows/64] |= 1 << (slot % 64)
	if p.used == [...]uint64{allOnes, allOnes, allOnes, allOnes} {
		s.full[number/64] |= 1 << (number % 64)
	}
	s.count++
	return &p.rows[slot%pageRows]
}

// release frees a slot, and its page if that leaves it empty.
func (s *slab[Row]) release(slot uint32) {
	var zero Row
	number := int(slot / pageRows)
	p := s.pages[number]
	p.rows[slot%pageRows] = zero
	p.used[slot%pageRows/64] &^= 1 << (slot % 64)
	s.full[number/64] &^= 1 << (number % 64)
	s.firstRoom = min(s.firstRoom, number/64)
	s.count--
	if p.used == [len(p.used)]uint64{} {
		s.pages[number], s.spare = nil, p
	}
}
