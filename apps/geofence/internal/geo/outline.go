package geo

import (
	"github.com/golang/geo/s1"
	"github.com/golang/geo/s2"
)

// outline is the edges of a ring, in a tree of balls that each hold a run of
// them, so that a question touches few. Unlike s2's own index, it is built in
// linear time, which a node that must stay responsive needs, and is asked
// without allocating.
type outline struct {
	points []s2.Point // the last is the first again
	balls  []ball     // each is followed by those within it
}

type ball struct {
	centre      s2.Point
	radius      float64 // a chord, on the unit sphere
	first, last int32   // of the points
	after       int32   // the next ball that is not within this one
}

const leafEdges = 8

func newOutline(closed []s2.Point) outline {
	o := outline{points: closed}
	o.addBalls(0, len(closed)-1)
	return o
}

func (o *outline) addBalls(first, last int) ball {
	// Beyond a quarter turn, a cap no longer holds every arc between its points.
	const widestConvex, wholeSphere, rounding = 1.4, 3, 1e-12
	at, middle := len(o.balls), (first+last)/2
	b := ball{centre: o.points[middle], first: int32(first), last: int32(last)}
	o.balls = append(o.balls, b)
	if last-first <= leafEdges {
		for _, p := range o.points[first : last+1] {
			b.radius = max(b.radius, p.Sub(b.centre.Vector).Norm()+rounding)
		}
	} else {
		for _, half := range [...]ball{o.addBalls(first, middle), o.addBalls(middle, last)} {
			b.radius = max(b.radius, half.centre.Sub(b.centre.Vector).Norm()+half.radius)
		}
	}
	if b.after = int32(len(o.balls)); b.radius > widestConvex {
		b.radius = wholeSphere
	}
	o.balls[at] = b
	return b
}

// anyEdge reports whether test passes an edge, among those in the balls that matter.
func (o *outline) anyEdge(matters func(*ball) bool, test func(a, b s2.Point) bool) bool {
	for i := int32(0); int(i) < len(o.balls); i++ {
		switch b := &o.balls[i]; {
		case !matters(b):
			i = b.after - 1
		case b.after == i+1:
			for j := b.first; j < b.last; j++ {
				if test(o.points[j], o.points[j+1]) {
					return true
				}
			}
		}
	}
	return false
}

// crossings counts the edges that an arc crosses. Where it passes through a
// vertex, s2's exact arithmetic keeps the count's parity right.
func (o *outline) crossings(from, to s2.Point) (count int) {
	const rounding = 1e-14
	normal := from.Cross(to.Vector)
	o.anyEdge(
		func(b *ball) bool {
			return len(o.balls) == 1 || s2.IsDistanceLess(b.centre, from, to, s1.ChordAngle(square(b.radius)))
		},
		func(a, b s2.Point) bool {
			// Most edges are plainly to one side of the arc's plane.
			sideA, sideB := normal.Dot(a.Vector), normal.Dot(b.Vector)
			if min(sideA, sideB) <= rounding && max(sideA, sideB) >= -rounding && cross(from, to, a, b) {
				count++
			}
			return false
		},
	)
	return count
}

// cross is s2.EdgeOrVertexCrossing, without its allocation.
func cross(a, b, c, d s2.Point) bool {
	if a == c || a == d || b == c || b == d || a == b || c == d {
		return s2.VertexCrossing(a, b, c, d)
	}
	side := s2.RobustSign(a, b, d)
	return s2.RobustSign(a, c, b) == side && s2.RobustSign(c, b, d) == side && s2.RobustSign(d, a, c) == side
}

// reaches reports whether an edge is nearer to p than a chord.
func (o *outline) reaches(p s2.Point, reach float64) bool {
	return o.anyEdge(
		func(b *ball) bool { return p.Sub(b.centre.Vector).Norm2() <= square(b.radius+reach) },
		func(a, b s2.Point) bool {
			return nearPlane(p, a, b, reach) && s2.IsDistanceLess(p, a, b, s1.ChordAngle(square(reach)))
		},
	)
}

// nearPlane is a quick test that all within reach of an edge passes.
func nearPlane(p, a, b s2.Point, reach float64) bool {
	const rounding = 1e-12
	normal := a.Cross(b.Sub(a.Vector))
	return square(normal.Dot(p.Sub(a.Vector))) <= square(reach+rounding)*normal.Norm2()
}
