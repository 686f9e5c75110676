package geo

import (
	"math"

	"github.com/golang/geo/s1"
	"github.com/golang/geo/s2"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/app"
)

// Spot is a place, made ready to be compared with zones.
type Spot struct{ point s2.Point }

// SpotOf converts a place.
func SpotOf(p fleet.Point) Spot { return Spot{pointOf(p)} }

// Zone is some polygons, or a circle. Its edge belongs to it.
type Zone struct {
	polygons []polygon
	whole    *compactPolygon // that holds them, or nil
	centre   s2.Point
	radius   float64 // in metres: the circle's, or the blur of the polygons' edges
}

// edgeWidth is in metres. Without it, rounding would decide a place that is on the edge.
const edgeWidth = 0.005

// NewZone prepares a rule that has passed CheckZone.
func NewZone(rule fleet.ZoneRule) Zone {
	if len(rule.Polygons) == 0 {
		return Zone{centre: pointOf(rule.Centre), radius: rule.Radius}
	}
	z := Zone{radius: blur(rule)}
	for _, rings := range ZoneAsArcs(rule).Polygons {
		p, _ := newPolygon(rings)
		z.polygons = append(z.polygons, p)
	}
	z.compact()
	return z
}

// compact moves the commonest polygon, a lone ring of a few edges, into one piece of
// memory. A question then waits for memory once, where it would at each pointer.
func (z *Zone) compact() {
	if len(z.polygons) != 1 || len(z.polygons[0].rings) != 1 || len(z.polygons[0].rings[0].balls) != 1 {
		return
	}
	whole, ring := new(compactPolygon), z.polygons[0].rings[0]
	z.whole = whole
	whole.ring[0] = outline{append(whole.points[:0], ring.points...), append(whole.ball[:0], ring.balls...)}
	z.polygons = append(whole.polygon[:0], z.polygons...)
	z.polygons[0].rings = whole.ring[:]
}

type compactPolygon struct {
	polygon [1]polygon
	ring    [1]outline
	ball    [1]ball
	points  [leafEdges + 1]s2.Point
}

// Prefetch starts to load the zone's polygon, if it is compact.
func (z *Zone) Prefetch() {
	if z.whole != nil {
		app.Prefetch(z.whole)
	}
}

// Depth returns a distance from the edge, in metres, that much of the part of the
// zone with a place in it is beyond. It is half its area over its perimeter: a
// quarter of a circle's radius, or of a strip's width.
func (z *Zone) Depth(s Spot) float64 {
	for i := range z.polygons {
		if z.polygons[i].holds(s.point) {
			return z.polygons[i].depth
		}
	}
	if z.polygons != nil {
		return z.polygons[0].depth // it is on an edge
	}
	return z.radius / 4
}

// Contains reports whether a place is in the zone.
func (z *Zone) Contains(s Spot) bool {
	for i := range z.polygons {
		if z.polygons[i].holds(s.point) {
			return true
		}
	}
	if z.polygons == nil {
		return s.point.Sub(z.centre.Vector).Norm2() <= square(unitChord(z.radius+edgeWidth))
	}
	return z.NearEdge(s, z.radius+edgeWidth)
}

// NearEdge reports whether a place, on either side, is less than a distance from the zone's edge.
func (z *Zone) NearEdge(s Spot, metres float64) bool {
	if metres <= 0 {
		return false
	} else if z.polygons == nil {
		return math.Abs(EarthRadius*s.point.Distance(z.centre).Radians()-z.radius) < metres
	}
	for i := range z.polygons {
		if z.polygons[i].reaches(s.point, unitChord(metres)) {
			return true
		}
	}
	return false
}

// Crosses reports whether the way between two places outside the zone passes through it.
func (z *Zone) Crosses(from, to Spot) bool {
	if z.polygons == nil {
		return s2.IsDistanceLess(z.centre, from.point, to.point, s1.ChordAngle(square(unitChord(z.radius))))
	}
	for i := range z.polygons {
		if z.polygons[i].crossings(from.point, to.point) > 0 {
			return true
		}
	}
	return false
}

// Bound returns a box around the zone, for an Index.
func (z *Zone) Bound() s2.Rect {
	if z.polygons == nil {
		return s2.CapFromCenterAngle(z.centre, s1.Angle(z.radius/EarthRadius)).RectBound()
	}
	bound := s2.EmptyRect()
	for i := range z.polygons {
		bound = bound.Union(z.polygons[i].bound())
	}
	return bound
}

func unitChord(metres float64) float64 { return chord(metres) / EarthRadius }
