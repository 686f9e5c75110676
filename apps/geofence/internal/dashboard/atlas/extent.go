package atlas

import (
	"math"

	"github.com/paulmach/orb"
)

// Extent is a box around some things. Its zero value is empty.
//
// It keeps one box for a world that is cut at the antimeridian and one for a
// world that is cut at Greenwich, so that a fleet across either is not as wide as the Earth.
type Extent struct {
	boxes  [2]orb.Bound
	filled bool
}

// Add makes room for a box in world coordinates.
func (e *Extent) Add(box orb.Bound) {
	for i := range e.boxes {
		shift := math.Floor(box.Center()[0] - float64(i)/2)
		moved := orb.Bound{Min: orb.Point{box.Min[0] - shift, box.Min[1]}, Max: orb.Point{box.Max[0] - shift, box.Max[1]}}
		if e.filled {
			moved = moved.Union(e.boxes[i])
		}
		e.boxes[i] = moved
	}
	e.filled = true
}

// Union returns the extent of both.
func (e Extent) Union(other Extent) Extent {
	if !e.filled {
		return other
	} else if other.filled {
		e.boxes = [2]orb.Bound{e.boxes[0].Union(other.boxes[0]), e.boxes[1].Union(other.boxes[1])}
	}
	return e
}

// Edges returns the left, top, right and bottom in world coordinates, or nil.
func (e Extent) Edges() []float64 {
	const rounding = 1e-9
	if !e.filled {
		return nil
	}
	box := e.boxes[0]
	if other := e.boxes[1]; other.Right()-other.Left() < box.Right()-box.Left()-rounding {
		box = other
	}
	return []float64{box.Min[0], box.Min[1], box.Max[0], box.Max[1]}
}
