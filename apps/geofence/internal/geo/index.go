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
	grids [6]map[cell]*block[T]
}

type cell struct{ row, column uint32 }

// block is a square of cells. Grouping them keeps a grid's map small enough to stay in the cache.
type block[T comparable] [blockSide * blockSide]contents[T]

// contents is what one cell holds. It fills one line of the processor's cache.
type contents[T comparable] struct {
	covered cover
	entries []entry[T]
	_       [8]byte
}

const blockSide = 4

// inBlock returns the key of the cell's block, and its place there.
func (c cell) inBlock() (key cell, place uint32) {
	return cell{c.row / blockSide, c.column / blockSide}, c.row%blockSide*blockSide + c.column%blockSide
}

type entry[T comparable] struct {
	box   box
	thing T
}

// The finest cells are 1/256 of a degree: about 430 m.
func shiftOf(grid int) int { return 15 + 3*grid }

// Add adds a thing.
func (x *Index[T]) Add(thing T, bound s2.Rect) {
	x.eachCellOf(bound, func(b box, c cell, shift int, covered *cover, entries *[]entry[T]) {
		*entries = append(*entries, entry[T]{b, thing})
		covered.add(b.partsOf(c, shift))
	})
}

// Remove removes a thing, given the bound with which it was added.
func (x *Index[T]) Remove(thing T, bound s2.Rect) {
	x.eachCellOf(bound, func(_ box, c cell, shift int, covered *cover, entries *[]entry[T]) {
		*entries, *covered = slices.DeleteFunc(*entries, func(e entry[T]) bool { return e.thing == thing }), cover{}
		for _, e := range *entries {
			covered.add(e.box.partsOf(c, shift))
		}
	})
}

// eachCellOf changes the cells in which a bound belongs, and keeps only the blocks that hold something.
func (x *Index[T]) eachCellOf(bound s2.Rect, change func(b box, c cell, shift int, covered *cover, entries *[]entry[T])) {
	eachBox(bound, func(b box) {
		level := gridFor(b)
		if x.grids[level] == nil {
			x.grids[level] = map[cell]*block[T]{}
		}
		grid := x.grids[level]
		for c := range b.cells(shiftOf(level)).all {
			key, place := c.inBlock()
			if grid[key] == nil {
				grid[key] = new(block[T])
			}
			in := grid[key]
			change(b, c, shiftOf(level), &in[place].covered, &in[place].entries)
			if !slices.ContainsFunc(in[:], func(held contents[T]) bool { return len(held.entries) > 0 }) {
				delete(grid, key)
			}
		}
	})
}

func gridFor(b box) (level int) {
	for ; ; level++ {
		if rows, columns := b.cells(shiftOf(level)).size(); rows <= 3 && columns <= 3 {
			return level
		}
	}
}

// AppendNear appends the things that the arc between two places may touch. Some may come more than once.
func (x *Index[T]) AppendNear(things []T, from, to fleet.Point) []T {
	eachBoxAlong(from, to, func(b box) {
		for level := range x.grids {
			if grid := x.grids[level]; len(grid) > 0 {
				things = search(things, grid, shiftOf(level), b)
			}
		}
	})
	return things
}

func search[T comparable](things []T, grid map[cell]*block[T], shift int, b box) []T {
	cells := b.cells(shift)
	if rows, columns := cells.size(); rows*columns > len(grid)*blockSide*blockSide {
		// Near a pole, a short way spans many longitudes.
		for _, in := range grid {
			for place := range in {
				things = sift(things, in[place].entries, b)
			}
		}
		return things
	}
	for c := range cells.all {
		key, place := c.inBlock()
		if in := grid[key]; in != nil && in[place].covered.meets(b.partsOf(c, shift)) {
			things = sift(things, in[place].entries, b)
		}
	}
	return things
}

func sift[T comparable](things []T, entries []entry[T], b box) []T {
	for i := range entries {
		if entries[i].box.meets(b) {
			things = append(things, entries[i].thing)
		}
	}
	return things
}
