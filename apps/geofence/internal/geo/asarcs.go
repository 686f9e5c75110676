package geo

import (
	"math"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

// RouteAsArcs returns the same route with great circles for edges. Its points must be on the globe.
func RouteAsArcs(rule fleet.RouteRule) fleet.RouteRule {
	if rule.Straight {
		rule.Lines = routeFigure(rule).asArcs()[0]
		rule.Straight = false
	}
	return rule
}

// ZoneAsArcs returns the same zone with great circles for edges. Its points must be on the globe.
func ZoneAsArcs(rule fleet.ZoneRule) fleet.ZoneRule {
	if rule.Straight {
		rule.Polygons = zoneFigure(rule).asArcs()
		rule.Straight = false
	}
	return rule
}

// asArcs divides straight edges until great circles can stand for the pieces.
// It adds at most maxAdded points, and four more to an edge that is longer than a quarter turn.
func (f figure) asArcs() [][][]fleet.Point {
	wanted := 0.0
	for e := range f.edges() {
		wanted += e.pieces(edgeTolerance) - 1
	}
	if wanted == 0 {
		return f.groups
	}
	tolerance := edgeTolerance
	if wanted > maxAdded {
		tolerance = f.affordableTolerance()
	}
	return f.redraw(func(p path) []fleet.Point {
		points := []fleet.Point{p.points[0]}
		for e := range p.edges() {
			pieces := e.pieces(tolerance)
			for piece := 1.0; piece < pieces; piece++ {
				points = append(points, e.at(piece/pieces))
			}
			points = append(points, e.to)
		}
		return points
	})
}

// affordableTolerance returns the metres at which maxAdded points are enough.
func (f figure) affordableTolerance() float64 {
	roots := 0.0
	for e := range f.edges() {
		if stray := e.stray(); stray > edgeTolerance {
			roots += math.Sqrt(stray)
		}
	}
	return max(edgeTolerance, square(roots/maxAdded))
}

// pieces returns how many equal parts keep the edge within some metres of their great circles.
// Even a meridian or the equator is divided, since an arc cannot be half a turn or more.
func (e straightEdge) pieces(tolerance float64) float64 {
	quarterTurns := max(math.Abs(e.east), math.Abs(e.to.Lat-e.from.Lat)) / 90
	return math.Ceil(max(1, quarterTurns, math.Sqrt(e.stray()/tolerance)))
}

// blur returns the metres by which a zone's arcs may miss its edges, up to edgeTolerance.
func blur(rule fleet.ZoneRule) (metres float64) {
	if !rule.Straight {
		return 0
	}
	for e := range zoneFigure(rule).edges() {
		metres = max(metres, e.stray())
	}
	return min(metres, edgeTolerance)
}
