package atlas

import (
	"math"
	"math/bits"

	"github.com/golang/geo/s1"
	"github.com/golang/geo/s2"
	"github.com/paulmach/orb"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
)

// Kind is how a shape is drawn.
type Kind string

// The kinds.
const (
	Route   Kind = "route"
	Polygon Kind = "polygon"
	Circle  Kind = "circle"
)

// Shape is a route, a circle, or one polygon of a zone, in world coordinates.
// Its x runs on past the antimeridian, so that each part stays in one piece.
type Shape struct {
	ID    string
	Kind  Kind
	Bound orb.Bound

	parts []orb.LineString // lines, rings or a centre
	reach float64          // the corridor or the radius, in metres
}

const (
	// A wider circle is visibly not round on the map, and so is made a polygon.
	widestCircle = 2000 // metres
	circlePoints = 720

	shortEdge = 1e-5    // about 400 m; its great circle is as good as straight
	tolerance = 2.5e-8  // about a metre
	maxAdded  = 1 << 17 // points, for the great circles of one route or zone
)

// RouteShape returns the shape of a route that has passed geo.CheckRoute.
func RouteShape(id string, rule fleet.RouteRule) Shape {
	s := Shape{ID: id, Kind: Route, reach: rule.Corridor}
	halvings := halvingsFor(rule.Points(), rule.Straight)
	for _, line := range geo.RouteAsArcs(rule).Lines {
		if len(line) > 0 {
			s.add(trace(line, halvings))
		}
	}
	return s
}

// ZoneShapes returns those of a zone that has passed geo.CheckZone.
func ZoneShapes(id string, rule fleet.ZoneRule) (shapes []Shape) {
	if len(rule.Polygons) == 0 && rule.Radius <= widestCircle {
		s := Shape{ID: id, Kind: Circle, reach: rule.Radius}
		s.add(orb.LineString{Project(rule.Centre)})
		return []Shape{s}
	} else if len(rule.Polygons) == 0 {
		rule = fleet.ZoneRule{Polygons: [][][]fleet.Point{{ringAround(rule.Centre, rule.Radius)}}}
	}
	halvings := halvingsFor(rule.Points(), rule.Straight)
	for _, rings := range geo.ZoneAsArcs(rule).Polygons {
		s := Shape{ID: id, Kind: Polygon}
		for _, ring := range rings {
			s.add(closeOverPole(trace(append(ring[:len(ring):len(ring)], ring[0]), halvings)))
		}
		shapes = append(shapes, s)
	}
	return shapes
}

// Points returns how many it holds.
func (s *Shape) Points() (count int) {
	for _, part := range s.parts {
		count += len(part)
	}
	return count
}

// add moves a part to the copy of the world that the others are in.
func (s *Shape) add(part orb.LineString) {
	if len(s.parts) > 0 {
		shift := math.Round(s.Bound.Center()[0] - part.Bound().Center()[0])
		for i := range part {
			part[i][0] += shift
		}
	}
	bound := part.Bound()
	bound = bound.Pad(s.reach * max(stretch(bound.Min[1]), stretch(bound.Max[1])))
	if len(s.parts) > 0 {
		bound = bound.Union(s.Bound)
	}
	s.parts, s.Bound = append(s.parts, part), bound
}

// halvingsFor returns how often each edge of a rule may be halved.
// The arcs that follow a straight edge are already short enough to be straight on the map.
func halvingsFor(points int, straight bool) int {
	if straight {
		return 0
	}
	return max(0, bits.Len(uint(maxAdded/max(points, 1)))-1)
}

// trace projects a line, whose edges are great circles.
func trace(line []fleet.Point, halvings int) orb.LineString {
	out := append(make(orb.LineString, 0, len(line)), Project(line[0]))
	for i, to := range line[1:] {
		out = appendArc(out, line[i], to, halvings)
	}
	return out
}

// appendArc halves the edge from a, which out ends with, until its pieces are straight on the map.
func appendArc(out orb.LineString, a, b fleet.Point, halvings int) orb.LineString {
	from := out[len(out)-1]
	to := beside(from, b)
	length := math.Hypot(to[0]-from[0], to[1]-from[1])
	if halvings == 0 || length < shortEdge {
		return append(out, to)
	}
	middle := placeOf(s2.Interpolate(0.5, pointOf(a), pointOf(b)))
	// An arc that crosses the equator bends both ways, so a long one may be straight only in its middle.
	at := beside(from, middle)
	if aside := math.Abs((at[0]-from[0])*(to[1]-from[1])-(at[1]-from[1])*(to[0]-from[0])) / length; aside < tolerance && length < 0.01 {
		return append(out, to)
	}
	return appendArc(appendArc(out, a, middle, halvings-1), middle, b, halvings-1)
}

// beside projects a place into the copy of the world where it is nearest to another.
func beside(other orb.Point, place fleet.Point) orb.Point {
	p := Project(place)
	return orb.Point{p[0] + math.Round(other[0]-p[0]), p[1]}
}

// closeOverPole closes a ring that has gone right round the world, by way of the nearer pole.
func closeOverPole(ring orb.LineString) orb.LineString {
	first, last := ring[0], ring[len(ring)-1]
	if math.Abs(first[0]-last[0]) < 0.5 {
		return ring
	}
	pole := math.Round(ring.Bound().Center()[1])
	return append(ring, orb.Point{last[0], pole}, orb.Point{first[0], pole}, first)
}

func ringAround(centre fleet.Point, metres float64) (ring []fleet.Point) {
	for _, vertex := range s2.RegularLoop(pointOf(centre), s1.Angle(metres/geo.EarthRadius), circlePoints).Vertices() {
		ring = append(ring, placeOf(vertex))
	}
	return ring
}

func pointOf(p fleet.Point) s2.Point { return s2.PointFromLatLng(s2.LatLngFromDegrees(p.Lat, p.Lon)) }

func placeOf(p s2.Point) fleet.Point {
	at := s2.LatLngFromPoint(p)
	return fleet.Point{Lat: at.Lat.Degrees(), Lon: at.Lng.Degrees()}
}
