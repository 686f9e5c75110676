package geo

import (
	"math"

	"github.com/golang/geo/s2"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

// box is a range of latitudes and longitudes, in units of about a centimetre
// from the South Pole and the antimeridian. Its edges belong to it, and it does not wrap.
type box struct{ south, west, north, east uint32 }

const unitsPerDegree = 1 << 23

// boxAround widens a range of degrees by more than rounding, and the bulge of a short arc, can amount to.
func boxAround(south, west, north, east float64) box {
	const spare = 16
	units := func(degrees, spare float64) uint32 { return uint32(max(0, degrees*unitsPerDegree+spare)) }
	return box{units(south+90, -spare), units(west+180, -spare), units(north+90, spare), units(east+180, spare)}
}

// eachBox visits a rectangle's box, or its two if it lies across the antimeridian.
func eachBox(r s2.Rect, visit func(box)) {
	south, west, north, east := r.Lo().Lat.Degrees(), r.Lo().Lng.Degrees(), r.Hi().Lat.Degrees(), r.Hi().Lng.Degrees()
	if west > east {
		visit(boxAround(south, west, north, 180))
		west = -180
	}
	visit(boxAround(south, west, north, east))
}

// eachBoxAlong visits boxes that cover the arc between two places, and little else.
func eachBoxAlong(from, to fleet.Point, visit func(box)) {
	const shortDegrees = 1.0 / 64
	west, east := min(from.Lon, to.Lon), max(from.Lon, to.Lon)
	if math.Abs(from.Lat-to.Lat) <= shortDegrees && east-west <= shortDegrees && west > -180 && east < 180 {
		visit(boxAround(min(from.Lat, to.Lat), west, max(from.Lat, to.Lat), east))
		return
	}
	const pieceMetres = 2000
	a, b, pieces := pointOf(from), pointOf(to), math.Floor(Distance(from, to)/pieceMetres)+1
	for piece := 0.0; piece < pieces; piece++ {
		bounder := s2.NewRectBounder()
		bounder.AddPoint(s2.Interpolate(piece/pieces, a, b))
		bounder.AddPoint(s2.Interpolate((piece+1)/pieces, a, b))
		eachBox(bounder.RectBound(), visit)
	}
}

func (a box) meets(b box) bool {
	// One branch on the overlap is foreseeable, where one on each side would not be.
	return min(int64(min(a.east, b.east))-int64(max(a.west, b.west)), int64(min(a.north, b.north))-int64(max(a.south, b.south))) >= 0
}

// cells returns the box of the grid cells that this one touches.
func (a box) cells(shift int) box {
	return box{a.south >> shift, a.west >> shift, a.north >> shift, a.east >> shift}
}

func (a box) size() (rows, columns int) { return int(a.north-a.south) + 1, int(a.east-a.west) + 1 }

// all yields each cell of a box of cells.
func (a box) all(yield func(cell) bool) {
	for row := a.south; row <= a.north; row++ {
		for column := a.west; column <= a.east; column++ {
			if !yield(cell{row, column}) {
				return
			}
		}
	}
}
