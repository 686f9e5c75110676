package geo

import (
	"math"
	"slices"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

// RouteAsStraight returns the same route with edges that are straight in degrees. The rule must have passed CheckRoute.
func RouteAsStraight(rule fleet.RouteRule) fleet.RouteRule {
	if !rule.Straight {
		rule.Lines = routeFigure(rule).asStraight(MaxPoints - rule.Points())[0]
		rule.Straight = true
	}
	return rule
}

// ZoneAsStraight returns the same zone with edges that are straight in degrees. The rule must have passed CheckZone.
func ZoneAsStraight(rule fleet.ZoneRule) fleet.ZoneRule {
	if !rule.Straight {
		// Each ring may need a point to close it.
		rule.Polygons = zoneFigure(rule).asStraight(MaxPoints - rule.Points() - countRings(rule))
		rule.Straight = true
	}
	return rule
}

// asStraight adds points along great circles until straight edges can stand for the pieces.
// It adds no more than there is room for, so that the result can be saved again.
func (f figure) asStraight(room int) [][][]fleet.Point {
	for tolerance := edgeTolerance; ; tolerance *= 16 {
		t := arcTracer{tolerance: tolerance, room: max(0, min(room, maxAdded))}
		groups := f.redraw(t.trace)
		if t.room >= 0 {
			return groups
		}
	}
}

// unnoticedStray is the metres within which an arc is given out as it came in. That is the noise of a
// fix, and a program that reads back an ordinary route or zone expects its own points.
const unnoticedStray = 10

// arcTracer halves arcs. Equal pieces would not do, since near a pole an arc bends sharply in degrees.
type arcTracer struct {
	tolerance float64 // metres
	room      int     // for more points; negative once it has run out
}

func (t *arcTracer) trace(p path) []fleet.Point {
	if t.room < 0 {
		return nil
	}
	p = withoutFullTurns(p)
	points := append(make([]fleet.Point, 0, len(p.points)+1), p.points[0])
	for e := range p.edges() {
		if e.stray() <= unnoticedStray {
			points = append(points, e.to)
		} else {
			points = t.appendArc(points, e.from, e.to)
		}
	}
	return points
}

func (t *arcTracer) appendArc(points []fleet.Point, from, to fleet.Point) []fleet.Point {
	if t.room < 0 || (straightEdge{from, to, shortWay(from, to)}).stray() <= t.tolerance {
		return append(points, to)
	}
	t.room--
	middle := middleOfArc(from, to)
	return t.appendArc(t.appendArc(points, from, middle), middle, to)
}

// middleOfArc rounds to about a millimetre. Its longitude runs past 180 if an end's does, so that a line stays in one piece.
func middleOfArc(from, to fleet.Point) fleet.Point {
	middle := placeOf(vectorOf(from).plus(vectorOf(to)))
	beside := from.Lon + shortWay(from, middle)
	if max(math.Abs(from.Lon), math.Abs(to.Lon)) > 180 && math.Abs(beside) <= 360 {
		middle.Lon = beside
	}
	return fleet.Point{Lat: math.Round(middle.Lat*1e8) / 1e8, Lon: math.Round(middle.Lon*1e8) / 1e8}
}

// withoutFullTurns writes a meridian in one way only, if an arc from -180 to 180 would be read as going round the world.
// At a pole that makes no difference.
func withoutFullTurns(p path) path {
	for e := range p.edges() {
		if math.Abs(e.east) <= 180 || math.Abs(e.from.Lat) == 90 && e.to.Lat == e.from.Lat {
			continue
		}
		points := slices.Clone(p.points)
		for i := range points {
			if isFullTurn(e.from, points[i]) {
				points[i].Lon = e.from.Lon
			}
		}
		return path{points, p.isRing}
	}
	return p
}
