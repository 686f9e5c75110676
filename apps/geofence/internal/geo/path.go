package geo

import (
	"iter"
	"math"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

const (
	radiansPerDegree = math.Pi / 180
	metresPerDegree  = EarthRadius * radiansPerDegree

	// Longitudes that differ by less are on one meridian. Boundary files have 179.99999999999994 for 180.
	sameMeridian = 1e-5
)

// path is a line or a ring, read as edges that are straight in degrees.
type path struct {
	points []fleet.Point
	isRing bool
}

// straightEdge is straight in latitude and longitude.
type straightEdge struct {
	from, to fleet.Point
	east     float64 // the degrees of longitude that it covers; negative to the west
}

// edges includes a ring's closing edge, whether or not the ring repeats its first point.
func (p path) edges() iter.Seq[straightEdge] {
	return func(yield func(straightEdge) bool) {
		count := len(p.points) - 1
		if p.isRing && count > 0 && p.points[0] != p.points[count] {
			count++
		}
		for i := range count {
			from, to := p.points[i], p.points[(i+1)%len(p.points)]
			east := shortWay(from, to)
			if isFullTurn(from, to) && !p.leavesMeridian(i, -1) && !p.leavesMeridian(i+1, 1) {
				east = to.Lon - from.Lon
			}
			if !yield(straightEdge{from, to, east}) {
				return
			}
		}
	}
}

// shortWay returns the degrees east from one place to another. Half a turn goes the way that it is written.
func shortWay(from, to fleet.Point) float64 {
	east := to.Lon - from.Lon
	if math.Abs(east) <= 180 {
		return east
	}
	return math.Remainder(east, 360)
}

// isFullTurn reports whether two longitudes are 360° apart, as -180 and 180 are.
// As the side of a band, such an edge goes round the world. In 179, 180, -180, -179 it goes nowhere.
func isFullTurn(from, to fleet.Point) bool {
	return math.Abs(math.Abs(to.Lon-from.Lon)-360) < sameMeridian
}

// leavesMeridian reports whether the path moves east or west from a point, when followed forwards (1) or backwards (-1).
func (p path) leavesMeridian(start, step int) bool {
	count := len(p.points)
	from := p.points[start%count]
	for i := start + step; p.isRing || i >= 0 && i < count; i += step {
		// A ring with a full turn has two different points, so this loop ends.
		if to := p.points[(i+count)%count]; to != from {
			return math.Abs(shortWay(from, to)) >= sameMeridian
		}
	}
	return false
}

// stray returns the most metres by which the edge can be from the great circle between its ends.
// It is an eighth of the edge's greatest acceleration over the sphere, so a piece 1/n as long strays 1/n² as far.
func (e straightEdge) stray() float64 {
	east := e.east * radiansPerDegree
	north := (e.to.Lat - e.from.Lat) * radiansPerDegree
	highest := max(math.Abs(e.from.Lat), math.Abs(e.to.Lat))
	lowest := max(0, min(e.from.Lat, e.to.Lat), -max(e.from.Lat, e.to.Lat))
	sin, cos := math.Sin(highest*radiansPerDegree), math.Cos(lowest*radiansPerDegree)
	return EarthRadius / 8 * sin * math.Abs(east) * math.Sqrt(square(east*cos)+square(2*north))
}

// at returns the place that is a fraction of the way along the edge.
func (e straightEdge) at(fraction float64) fleet.Point {
	return fleet.Point{Lat: e.from.Lat + fraction*(e.to.Lat-e.from.Lat), Lon: math.Remainder(e.from.Lon+fraction*e.east, 360)}
}

// straightArea returns roughly the square metres that a ring encloses, and those that it sweeps,
// in which the halves of a figure of eight do not cancel. For a ring round a pole, both are infinite.
func straightArea(ring []fleet.Point) (enclosed, swept float64) {
	south, north := ring[0].Lat, ring[0].Lat
	east := 0.0
	for e := range (path{points: ring, isRing: true}).edges() {
		triangle := (east*(e.to.Lat-ring[0].Lat) - (east+e.east)*(e.from.Lat-ring[0].Lat)) / 2
		enclosed += triangle
		swept += math.Abs(triangle)
		east += e.east
		south, north = min(south, e.to.Lat), max(north, e.to.Lat)
	}
	if math.Abs(east) > 180 {
		return math.Inf(1), math.Inf(1)
	}
	scale := square(metresPerDegree) * math.Cos((south+north)/2*radiansPerDegree)
	return math.Abs(enclosed) * scale, swept * scale
}

// IsSliver reports whether the outer ring of a GeoJSON polygon sweeps less than a square metre.
// A figure of eight is none, though its halves' areas may cancel.
func IsSliver(rings [][]fleet.Point) bool {
	if len(rings) == 0 || len(rings[0]) == 0 {
		return true
	}
	_, swept := straightArea(rings[0])
	return swept < 1
}
