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

// unitsOf converts degrees from the South Pole or the antimeridian.
func unitsOf(degrees float64) int64 { return int64(degrees * unitsPerDegree) }

// boxAround is boxBetween for a range of degrees.
func boxAround(south, west, north, east float64) box {
	return boxBetween(fleet.Point{Lat: south, Lon: west}, fleet.Point{Lat: north, Lon: east})
}

// boxBetween has two places at its corners. It is widened by more than rounding, and the bulge of a short arc, can amount to.
func boxBetween(a, b fleet.Point) box {
	const spare = 16
	aLat, aLon, bLat, bLon := unitsOf(a.Lat+90), unitsOf(a.Lon+180), unitsOf(b.Lat+90), unitsOf(b.Lon+180)
	return box{
		south: uint32(max(0, min(aLat, bLat)-spare)), west: uint32(max(0, min(aLon, bLon)-spare)),
		north: uint32(max(0, max(aLat, bLat)+spare)), east: uint32(max(0, max(aLon, bLon)+spare)),
	}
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
	isShort := math.Abs(from.Lat-to.Lat) <= shortDegrees && math.Abs(from.Lon-to.Lon) <= shortDegrees
	if isShort && math.Abs(from.Lon) < 180 && math.Abs(to.Lon) < 180 {
		visit(boxBetween(from, to))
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
