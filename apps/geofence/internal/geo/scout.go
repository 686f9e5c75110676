package geo

import (
	"math"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/app"
)

// Scout prefetches what searches of an Index will read. A search goes from a cell to its entries, and from those
// to things. The Scout takes each step for many searches at once, so that their waits for memory overlap.
// It looks only in the finest grid, whose cells are too many to stay in the cache.
type Scout[T comparable] struct {
	ways  [64]scouted[T]
	count int
}

// scouted is a way, and the cell in which it ends.
type scouted[T comparable] struct {
	contents   *contents[T]
	box, parts box
}

// Add prefetches the cell in which the way between two places ends. A Scout that is full starts again.
func (s *Scout[T]) Add(x *Index[T], from, to fleet.Point) {
	if isValid := math.Abs(to.Lat) <= 90 && math.Abs(to.Lon) < 180; !isValid {
		return
	}
	end := boxBetween(to, to).cells(shiftOf(0))
	c := cell{end.south, end.west}
	key, place := c.inBlock()
	in := x.grids[0][key]
	if in == nil {
		return
	}
	s.count %= len(s.ways)
	way := &s.ways[s.count]
	s.count++
	way.contents = &in[place]
	way.box = boxBetween(from, to)
	way.parts = way.box.partsOf(c, shiftOf(0))
	app.Prefetch(way.contents)
}

// Finish appends the things near the ways that have been added, and forgets those.
func (s *Scout[T]) Finish(things []T) []T {
	occupied := s.ways[:0]
	for _, way := range s.ways[:s.count] {
		if way.contents.covered.meets(way.parts) {
			occupied = append(occupied, way)
			app.PrefetchSlice(way.contents.entries)
		}
	}
	for _, way := range occupied {
		things = sift(things, way.contents.entries, way.box)
	}
	s.count = 0
	return things
}
