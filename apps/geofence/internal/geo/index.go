package geo

import (
	"slices"

	"github.com/golang/geo/s2"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

// Index finds the things whose bounds come near a vehicle's way. Its zero value is empty.
//
// It is a few grids of latitude and longitude, each eight times as coarse as
// the last, and a thing is in the finest where it touches nine cells at most. A
// search thus costs a hash lookup for each grid in use, where a tree would
// miss the processor's cache at each level, and a change costs as little.
type Index[T comparable] struct {
	grids [6]map[cell][]entry[T]
}

type cell struct{ row, column uint32 }

type entry[T comparable] struct {
	box   box
	thing T
}

// The finest cells are 1/256 of a degree: about 430 m.
func shiftOf(grid int) int { return 15 + 3*grid }

// Add adds a thing.
func (x *Index[T]) Add(thing T, bound s2.Rect) {
	x.change(bound, func(entries []entry[T], b box) []entry[T] { return append(entries, entry[T]{b, thing}) })
}

// Remove removes a thing, given the bound with which it was added.
func (x *Index[T]) Remove(thing T, bound s2.Rect) {
	x.change(bound, func(entries []entry[T], _ box) []entry[T] {
		return slices.DeleteFunc(entries, func(e entry[T]) bool { return e.thing == thing })
	})
}

func (x *Index[T]) change(bound s2.Rect, change func([]entry[T], box) []entry[T]) {
	eachBox(bound, func(b box) {
		level := gridFor(b)
		if x.grids[level] == nil {
			x.grids[level] = map[cell][]entry[T]{}
		}
		grid := x.grids[level]
		eachCell(b.cells(shiftOf(level)), func(c cell) {
			if grid[c] = change(grid[c], b); len(grid[c]) == 0 {
				delete(grid, c)
			}
		})
	})
}

func gridFor(b box) (level int) {
	for ; ; level++ {
		if rows, columns := b.cells(shiftOf(level)).size(); rows <= 3 && columns <= 3 {
			return level
		}
	}
}

func eachCell(cells box, visit func(cell)) {
	for row := cells.south; row <= cells.north; row++ {
		for column := cells.west; column <= cells.east; column++ {
			visit(cell{row, column})
		}
	}
}

// AppendNear appends the things that the arc between two places may touch. Some may come more than once.
func (x *Index[T]) AppendNear(things []T, from, to fleet.Point) []T {
	eachBoxAlong(from, to, func(b box) {
		sift := func(entries []entry[T]) {
			for i := range entries {
				if entries[i].box.meets(b) {
					things = append(things, entries[i].thing)
				}
			}
		}
		for level, grid := range x.grids {
			cells := b.cells(shiftOf(level))
			if rows, columns := cells.size(); rows*columns <= len(grid) {
				eachCell(cells, func(c cell) { sift(grid[c]) })
			} else if len(grid) > 0 { // as near a pole, where a short way spans many longitudes
				for _, entries := range grid {
					sift(entries)
				}
			}
		}
	})
	return things
}
