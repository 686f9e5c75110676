package geo

import (
	"errors"
	"math"

	"github.com/golang/geo/r3"
	"github.com/golang/geo/s2"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

// polygon holds a place if the way from there to a point outside crosses its
// rings an odd number of times. So winding does not matter, and a ring that
// touches or crosses itself, as drawn ones do, still has an answer.
type polygon struct {
	rings   []outline
	centre  s2.Point // every ring is less than a quarter turn from it
	outside s2.Point // a quarter turn from it

	depth float64 // see Zone.Depth
}

func pointOf(p fleet.Point) s2.Point {
	sinLat, cosLat := math.Sincos(p.Lat * (math.Pi / 180))
	sinLon, cosLon := math.Sincos(p.Lon * (math.Pi / 180))
	return s2.Point{Vector: r3.Vector{X: cosLat * cosLon, Y: cosLat * sinLon, Z: sinLat}}
}

// leastArea is a square metre, on the unit sphere.
const leastArea = 1 / (EarthRadius * EarthRadius)

var errNoArea = errors.New("it encloses less than a square metre, or its outline crosses itself")

func newPolygon(rings [][]fleet.Point) (p polygon, err error) {
	const leastCosine = 0.01
	for _, ring := range rings {
		p.rings = append(p.rings, newOutline(closedRing(ring)))
	}
	outer := p.rings[0].points
	p.centre = middleOf(outer)
	p.outside = s2.Point{Vector: p.centre.Ortho()}
	for _, ring := range p.rings {
		for _, vertex := range ring.points {
			if vertex.Dot(p.centre.Vector) < leastCosine {
				return p, errors.New("it spans half the Earth or more; split it")
			}
		}
	}
	area, perimeter := p.measure(outer)
	if area < leastArea {
		return p, errNoArea
	}
	for _, hole := range p.rings[1:] {
		holeArea, holePerimeter := p.measure(hole.points)
		area, perimeter = area-holeArea, perimeter+holePerimeter
	}
	p.depth = EarthRadius * max(0, area) / perimeter / 2
	return p, nil
}

// measure is rough, and on the unit sphere.
func (p *polygon) measure(ring []s2.Point) (area, perimeter float64) {
	for i, b := range ring[1:] {
		a := ring[i]
		area += a.Sub(ring[0].Vector).Cross(b.Sub(ring[0].Vector)).Dot(p.centre.Vector) / 2
		perimeter += b.Sub(a.Vector).Norm()
	}
	return math.Abs(area), perimeter
}

func closedRing(ring []fleet.Point) []s2.Point {
	points := make([]s2.Point, len(ring), len(ring)+1)
	for i, place := range ring {
		points[i] = pointOf(place)
	}
	if points[0] != points[len(points)-1] {
		points = append(points, points[0])
	}
	return points
}

// middleOf takes that of a box around the points, since their mean would lean to where they are dense.
func middleOf(points []s2.Point) s2.Point {
	low, high := points[0].Vector, points[0].Vector
	for _, p := range points {
		low = r3.Vector{X: min(low.X, p.X), Y: min(low.Y, p.Y), Z: min(low.Z, p.Z)}
		high = r3.Vector{X: max(high.X, p.X), Y: max(high.Y, p.Y), Z: max(high.Z, p.Z)}
	}
	return s2.Point{Vector: low.Add(high).Normalize()}
}

func (p *polygon) crossings(from, to s2.Point) (count int) {
	for i := range p.rings {
		count += p.rings[i].crossings(from, to)
	}
	return count
}

func (p *polygon) holds(place s2.Point) bool {
	return place.Dot(p.centre.Vector) > 0 && p.crossings(place, p.outside)%2 == 1
}

func (p *polygon) reaches(place s2.Point, chord float64) bool {
	for i := range p.rings {
		if p.rings[i].reaches(place, chord) {
			return true
		}
	}
	return false
}

func (p *polygon) bound() s2.Rect {
	bound := s2.EmptyRect()
	for _, ring := range p.rings {
		bounder := s2.NewRectBounder()
		for _, vertex := range ring.points {
			bounder.AddPoint(vertex)
		}
		bound = bound.Union(bounder.RectBound())
	}
	for _, lat := range [...]float64{-90, 90} {
		if p.holds(pointOf(fleet.Point{Lat: lat})) {
			bound = bound.AddPoint(s2.LatLngFromDegrees(lat, 0))
		}
	}
	return bound.PolarClosure()
}
