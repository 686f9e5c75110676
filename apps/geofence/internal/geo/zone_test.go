package geo

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/golang/geo/s2"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

var awkwardPlaces = []fleet.Point{{Lat: 30, Lon: -97}, {Lat: -17, Lon: 179.9999}, {Lat: 89.99}, {Lat: -89, Lon: 100}, {}}

// star returns a ring, clockwise, whose corners are between two distances from a centre.
func star(random *rand.Rand, centre fleet.Point, corners int, inner, outer float64) (ring []fleet.Point) {
	for i := range corners {
		ring = append(ring, travel(centre, inner+(outer-inner)*random.Float64(), 2*math.Pi*float64(i)/float64(corners)))
	}
	return ring
}

func loopOf(clockwise []fleet.Point) *s2.Loop {
	var points []s2.Point
	for _, p := range slices.Backward(clockwise) {
		points = append(points, pointOf(p))
	}
	return s2.LoopFromPoints(points)
}

func TestPolygonsAgreeWithS2(t *testing.T) {
	random, answers := rand.New(rand.NewPCG(1, 2)), map[bool]int{}
	for _, centre := range awkwardPlaces {
		for _, size := range []float64{50, 5000, 3000e3} {
			for _, corners := range []int{6, 300} {
				shell, hole := star(random, centre, corners, size/2, size), star(random, centre, corners, size/8, size/4)
				reference := s2.PolygonFromLoops([]*s2.Loop{loopOf(shell), loopOf(hole)})
				shell, hole = append(shell, shell[0]), append(hole, hole[0])
				zone := NewZone(fleet.ZoneRule{Polygons: [][][]fleet.Point{{shell, hole}}})
				for range 100 {
					p := travel(centre, 1.3*size*random.Float64(), 7*random.Float64())
					edge, want := min(metresFrom(shell, p), metresFrom(hole, p)), reference.ContainsPoint(pointOf(p))
					if answers[want]++; edge < 0.1 {
						continue
					}
					if zone.Contains(SpotOf(p)) != want || want && !zone.Bound().ContainsPoint(pointOf(p)) {
						t.Fatalf("%v in a star of %v m at %v: want %t, in %v", p, size, centre, want, zone.Bound())
					}
					if zone.NearEdge(SpotOf(p), edge-0.05) || !zone.NearEdge(SpotOf(p), edge+0.05) {
						t.Fatalf("%v is %v m from the edge of a star of %v m at %v", p, edge, size, centre)
					}
				}
			}
		}
	}
	if min(answers[true], answers[false]) < 500 {
		t.Errorf("the answers are lopsided: %v", answers)
	}
}

func TestAnEdgeBelongsToItsZone(t *testing.T) {
	square := NewZone(fleet.ZoneRule{Polygons: [][][]fleet.Point{{{{}, {Lon: 1}, {Lat: 1, Lon: 1}, {Lat: 1}}}}})
	for _, p := range []fleet.Point{{}, {Lon: 0.5}, {Lat: 0.5}, {Lat: 0.5, Lon: 1}, {Lat: 1, Lon: 1}} {
		if !square.Contains(SpotOf(p)) {
			t.Errorf("%v is outside", p)
		}
	}
}

func TestTheIndexMissesNothing(t *testing.T) {
	random, touched := rand.New(rand.NewPCG(3, 4)), 0
	for _, centre := range awkwardPlaces {
		somewhere := func() fleet.Point { return travel(centre, 20e3*random.Float64(), 7*random.Float64()) }
		var index Index[int]
		var zones []Zone
		for i := range 300 {
			size := 20 * math.Pow(200, random.Float64())
			rule := fleet.ZoneRule{Centre: somewhere(), Radius: size}
			if i%2 == 0 {
				rule = fleet.ZoneRule{Polygons: [][][]fleet.Point{{star(random, rule.Centre, 5, size/2, size)}}}
			}
			zones = append(zones, NewZone(rule))
			index.Add(i, zones[i].Bound())
		}
		removed := func(i int) bool { return i%3 == 0 }
		for i := range zones {
			if removed(i) {
				index.Remove(i, zones[i].Bound())
			}
		}
		for range 200 {
			from := somewhere()
			to := travel(from, math.Pow(30e3, random.Float64()), 7*random.Float64())
			near := index.AppendNear(nil, from, to)
			for i, zone := range zones {
				touches := zone.Contains(SpotOf(to)) || zone.Crosses(SpotOf(from), SpotOf(to))
				if found := slices.Contains(near, i); removed(i) && found || !removed(i) && touches && !found {
					t.Fatalf("from %v to %v, zone %d in %v: found is %t", from, to, i, zone.Bound(), found)
				} else if touches {
					touched++
				}
			}
		}
	}
	if touched < 500 {
		t.Errorf("only %d zones were touched", touched)
	}
}

func TestCheckZone(t *testing.T) {
	polygon := func(ring ...fleet.Point) fleet.ZoneRule { return fleet.ZoneRule{Polygons: [][][]fleet.Point{{ring}}} }
	for want, rule := range map[string]fleet.ZoneRule{
		"the radius is 0":          {},
		"the radius is NaN":        {Radius: math.NaN()},
		"longitude swapped":        {Radius: 5, Centre: fleet.Point{Lat: 101.38}},
		"dwell is -1ns":            {Radius: 5, Dwell: -1},
		"both polygons and a":      {Radius: 5, Polygons: [][][]fleet.Point{nil}},
		"it has no points":         {Polygons: [][][]fleet.Point{nil}},
		"ring 1 has 2 points":      polygon(fleet.Point{}, fleet.Point{Lat: 1}),
		"less than a square metre": polygon(fleet.Point{}, fleet.Point{Lon: 1}, fleet.Point{Lon: 2}),
		"half the Earth":           polygon(fleet.Point{}, fleet.Point{Lon: 120}, fleet.Point{Lon: -120}),
		"point 2: latitude NaN":    polygon(fleet.Point{}, fleet.Point{Lat: math.NaN()}, fleet.Point{Lon: 1}),
	} {
		if err := CheckZone(rule); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}
