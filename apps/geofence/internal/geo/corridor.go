package geo

import (
	"math"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

// Corridor is all that lies within some distance of some lines.
//
// The lines are cut into spans: runs of points that are straight to within a
// small part of the corridor. A grid lists the spans near each cell. So a test
// looks at a few spans however long the lines are, and at a span's own points
// only when the place is close to the corridor's edge, however dense they are.
type Corridor struct {
	sketch sketch
	spans  []span

	// Squared distances. Within inner of a span is inside, beyond outer of it
	// is not, and between the two its points decide, against exact.
	inner, exact, outer float64
	slack               float64 // the farthest that a span is from its points

	grid   grid
	points []vector
}

// span is a run of a corridor's points.
type span struct{ first, last int32 }

// segment is the straight line between a span's ends.
type segment struct{ from, to vector }

// NewCorridor indexes a rule that has passed CheckRoute.
func NewCorridor(rule fleet.RouteRule) Corridor {
	rule = RouteAsArcs(rule)
	reach := chord(rule.Corridor)
	slack := reach / 16
	c := Corridor{inner: square(reach - slack), exact: square(reach), outer: square(reach + slack), slack: slack}
	c.points = make([]vector, 0, rule.Points())
	for _, line := range rule.Lines {
		if len(line) == 0 {
			continue
		}
		first := len(c.points)
		c.points = append(c.points, vectorOf(line[0]))
		for _, p := range line[min(1, len(line)-1):] { // a lone point is an edge to itself
			c.points = appendArc(c.points, c.points[len(c.points)-1], vectorOf(p))
		}
		c.addSpans(first, len(c.points)-1, square(slack))
	}
	segments := make([]segment, len(c.spans))
	for i, s := range c.spans {
		segments[i] = segment{c.points[s.first], c.points[s.last]}
	}
	c.grid = newGrid(segments, reach+slack)
	c.sketch = newSketch(segments, reach-slack)
	return c
}

func square(x float64) float64 { return x * x }

// addSpans halves a run of points until each part is straight enough. Halving
// where the line strays most would give fewer spans, but can take quadratic time.
func (c *Corridor) addSpans(first, last int, squaredSlack float64) {
	from, to := c.points[first], c.points[last]
	for _, p := range c.points[first+1 : last] {
		if squaredDistance(p, from, to) > squaredSlack {
			c.addSpans(first, (first+last)/2, squaredSlack)
			c.addSpans((first+last)/2, last, squaredSlack)
			return
		}
	}
	c.spans = append(c.spans, span{int32(first), int32(last)})
}

// Locate reports whether a place is in the corridor, without allocating.
//
// hint is what it last returned for the same vehicle. Any number gives the
// same answer, but a good one saves the grid's misses in the processor's cache.
func (c *Corridor) Locate(place fleet.Point, hint uint32) (inside bool, nextHint uint32) {
	if i, found := c.sketch.nearHint(place, hint); found {
		return true, i
	}
	p := vectorOf(place)
	near := c.grid.near(p)
	for _, i := range near {
		if c.squaredToEnds(p, c.spans[i]) <= c.inner {
			return true, i
		}
	}
	for _, i := range near {
		if s := c.spans[i]; c.squaredToEnds(p, s) <= c.outer && c.squaredDistance(p, s) <= c.exact {
			return true, i
		}
	}
	return false, hint
}

// squaredToEnds returns the squared distance from p to the straight line between a span's ends.
func (c *Corridor) squaredToEnds(p vector, s span) float64 {
	return squaredDistance(p, c.points[s.first], c.points[s.last])
}

// squaredDistance returns that from p to the points of a span.
func (c *Corridor) squaredDistance(p vector, s span) float64 {
	least := math.Inf(1)
	for i := s.first; i < s.last; i++ {
		least = min(least, squaredDistance(p, c.points[i], c.points[i+1]))
	}
	return least
}

// Reaches reports whether a place is within any distance of the lines. It may
// look at every span, so it is for the few fixes that Locate leaves in doubt.
func (c *Corridor) Reaches(place fleet.Point, metres float64) bool {
	p, reach := vectorOf(place), chord(metres)
	for i := range c.spans {
		if s := c.spans[i]; c.squaredToEnds(p, s) <= square(reach+c.slack) && c.squaredDistance(p, s) <= square(reach) {
			return true
		}
	}
	return false
}
