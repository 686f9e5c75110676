package geo

import (
	"math"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/app"
)

// Scout prefetches what searches of an Index will read. A search goes from a cell to its entries, and from those
// to things. Each call takes one step for each of the last three ways, so no step waits for memory.
type Scout[T comparable] struct {
	toCell, toEntries scouted[T]
}

// scouted is a way, and the cell in which it ends.
type scouted[T comparable] struct {
	contents   *contents[T] // nil if there is nothing more to do
	box, parts box
}

// Advance begins on the way between two places. It appends the things near the way of two calls ago.
// It looks only in the finest grid, whose cells are too many to stay in the cache.
func (s *Scout[T]) Advance(things []T, x *Index[T], from, to fleet.Point) []T {
	if held := s.toEntries.contents; held != nil {
		things = sift(things, held.entries, s.toEntries.box)
	}
	s.toEntries.contents = nil
	if held := s.toCell.contents; held != nil && held.covered.meets(s.toCell.parts) {
		s.toEntries = s.toCell
		app.PrefetchSlice(held.entries)
	}
	s.toCell.contents = nil
	if isValid := math.Abs(to.Lat) <= 90 && math.Abs(to.Lon) < 180; !isValid {
		return things
	}
	end := boxBetween(to, to).cells(shiftOf(0))
	c := cell{end.south, end.west}
	key, place := c.inBlock()
	if in := x.grids[0][key]; in != nil {
		s.toCell.contents = &in[place]
		s.toCell.box = boxBetween(from, to)
		s.toCell.parts = s.toCell.box.partsOf(c, shiftOf(0))
		app.Prefetch(s.toCell.contents)
	}
	return things
}
