package geo

import (
	"iter"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

// Limits on the change from one kind of edge to the other.
const (
	edgeTolerance = 0.1    // metres
	maxAdded      = 50_000 // points to one rule; if it needs more, the tolerance grows instead
)

// figure is the lines of a route, as one group, or the rings of each polygon of a zone.
type figure struct {
	groups  [][][]fleet.Point
	ofRings bool
}

func routeFigure(rule fleet.RouteRule) figure { return figure{groups: [][][]fleet.Point{rule.Lines}} }

func zoneFigure(rule fleet.ZoneRule) figure { return figure{groups: rule.Polygons, ofRings: true} }

func (f figure) edges() iter.Seq[straightEdge] {
	return func(yield func(straightEdge) bool) {
		for _, group := range f.groups {
			for _, points := range group {
				for e := range (path{points, f.ofRings}).edges() {
					if !yield(e) {
						return
					}
				}
			}
		}
	}
}

// redraw returns a copy of the groups, with new points for each path that has an edge.
func (f figure) redraw(draw func(path) []fleet.Point) [][][]fleet.Point {
	groups := make([][][]fleet.Point, len(f.groups))
	for i, group := range f.groups {
		groups[i] = make([][]fleet.Point, len(group))
		for j, points := range group {
			if len(points) > 1 {
				points = draw(path{points, f.ofRings})
			}
			groups[i][j] = points
		}
	}
	return groups
}
