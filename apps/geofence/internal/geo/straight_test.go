package geo

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

// lonLats makes points from pairs in GeoJSON's order.
func lonLats(degrees ...float64) (points []fleet.Point) {
	for pair := range slices.Chunk(degrees, 2) {
		points = append(points, fleet.Point{Lat: pair[1], Lon: pair[0]})
	}
	return points
}

func boxRing(west, south, east, north float64) []fleet.Point {
	return lonLats(west, south, east, south, east, north, west, north, west, south)
}

func straightZone(rings ...[]fleet.Point) fleet.ZoneRule {
	return fleet.ZoneRule{Polygons: [][][]fleet.Point{rings}, Straight: true}
}

func straightRoute(line []fleet.Point) fleet.RouteRule {
	return fleet.RouteRule{Lines: [][]fleet.Point{line}, Corridor: 1, Straight: true}
}

func wantZone(t *testing.T, rule fleet.ZoneRule, inside, outside []fleet.Point) {
	t.Helper()
	if err := CheckZone(rule); err != nil {
		t.Fatal(err)
	}
	zone := NewZone(rule)
	var index Index[int]
	index.Add(1, zone.Bound())
	for _, p := range inside {
		if !zone.Contains(SpotOf(p)) || len(index.AppendNear(nil, p, p)) == 0 {
			t.Errorf("%v is outside the zone, or its bound %v", p, zone.Bound())
		}
	}
	for _, p := range outside {
		if zone.Contains(SpotOf(p)) {
			t.Errorf("%v is inside", p)
		}
	}
}

func TestStraightZonesHoldWhatAMapShows(t *testing.T) {
	for name, c := range map[string]struct {
		rule            fleet.ZoneRule
		inside, outside []fleet.Point
	}{
		// 0.000002° is 22 cm.
		"below the 49th parallel":     {straightZone(boxRing(-123, 45, -95, 49)), lonLats(-109, 49, -109, 45, -110.123, 45), lonLats(-109, 49.000002, -109, 44.999998)},
		"an edge too short to divide": {straightZone(boxRing(0, 45, 0.02, 45.02)), lonLats(0.01, 45), lonLats(0.01, 44.999998)},
		"an unclosed ring":            {straightZone(lonLats(0, 60, 20, 40, 40, 60)), lonLats(20, 59.9999, 10, 50.0001), lonLats(20, 60.0001, 10, 49.9999)},
		"a hole":                      {straightZone(boxRing(0, 40, 40, 60), boxRing(10, 45, 30, 50)), lonLats(20, 50.001), lonLats(20, 45.001)},
		"the short way":               {straightZone(boxRing(170, 50, -170, 60)), lonLats(180, 50.001, -175, 55), lonLats(0, 55, 180, 60.001)},
		"past 180":                    {straightZone(boxRing(170, 50, 190, 60)), lonLats(180, 50.001, -175, 55), lonLats(0, 55, 180, 60.001)},
		"past -180":                   {straightZone(boxRing(-190, 50, -170, 60)), lonLats(180, 50.001, 175, 55), lonLats(0, 55, 180, 60.001)},
		"from 0 to 360":               {straightZone(boxRing(350, 50, 10, 60)), lonLats(0, 50.001), lonLats(180, 55, 0, 60.001)},
		"half a turn, as written":     {straightZone(boxRing(-180, 50, 0, 60)), lonLats(-90, 55), lonLats(90, 55, 0, 90)},
		"a band":                      {straightZone(boxRing(-180, 60, 180, 70)), lonLats(0, 65, 180, 65, -180, 65, 90, 60.001), lonLats(0, 90, 0, 70.001, 180, 59.999)},
		"a band with rounded ends":    {straightZone(boxRing(-179.99999999999994, -70, 180.00000000000006, -60)), lonLats(0, -65, 180, -65), lonLats(0, -90)},
		"a band with repeats":         {straightZone(lonLats(-180, 60, -180, 60, 180, 60, 180, 60, 180, 70, 60, 70, -60, 70, -180, 70)), lonLats(0, 65), lonLats(0, 75, 0, 55)},
		"the Arctic":                  {straightZone(boxRing(-180, 66.5, 180, 90)), lonLats(0, 90, 33, 89.9999, 180, 80, 45, 66.501), lonLats(45, 66.499, 0, -90)},
		"a sector":                    {straightZone(boxRing(0, 80, 90, 90)), lonLats(45, 80.001, 45, 89.999, 0, 90), lonLats(-135, 89.999, 45, 79.999)},
		"a ring round a pole":         {straightZone(lonLats(-180, 80, -60, 80, 60, 80, 180, 80, -180, 80)), lonLats(0, 90, 0, 80.001), lonLats(0, 79.999)},
		"Antarctica, as Natural Earth cuts it": {
			straightZone(lonLats(0, -70, 90, -66, 170, -72, 180, -84.7, 180, -90, -180, -90, -180, -84.7, -150, -77, -60, -64, 0, -70)),
			lonLats(0, -90, 180, -87, 45, -68.001, -179, -89), lonLats(45, -67.999, 180, -84, 0, 0),
		},
		"both 180 and -180 on the way over": {
			straightZone(lonLats(179, 50, 180, 50, -180, 50, -179, 50, -179, 51, -180, 51, 180, 51, 179, 51)),
			lonLats(179.5, 50.5, -179.5, 50.5), lonLats(0, 50.5, 0, 50),
		},
	} {
		t.Run(name, func(t *testing.T) { wantZone(t, c.rule, c.inside, c.outside) })
	}
}

// Midway between 123° W and 95° W, the great circle is at atan(tan 49° / cos 14°), which is 49.8535°.
func TestOtherZonesKeepTheirGreatCircles(t *testing.T) {
	rule := fleet.ZoneRule{Polygons: [][][]fleet.Point{{boxRing(-123, 45, -95, 49)}}}
	wantZone(t, rule, lonLats(-109, 49.853), lonLats(-109, 49.854, -109, 45.5))
}

func TestStraightZonesThatAreRefused(t *testing.T) {
	for name, c := range map[string]struct {
		ring     []fleet.Point
		want     string
		isSliver bool
	}{
		"the world":              {boxRing(-180, -90, 180, 90), "half the Earth", false},
		"the world of a web map": {boxRing(-180, -85, 180, 85), "half the Earth", false},
		"all but Antarctica":     {boxRing(-180, -60, 180, 90), "half the Earth", false},
		"the tropics":            {boxRing(-180, -23, 180, 23), "half the Earth", false},
		"along a parallel":       {lonLats(0, 49, 10, 49, 3, 49), "less than a square metre", true},
		"along a diagonal":       {lonLats(0, 40, 10, 50, 3, 43), "less than a square metre", true},
		"a figure of eight":      {lonLats(0, 40, 2, 42, 2, 40, 0, 42), "crosses itself", false},
		"off the globe":          {lonLats(0, 0, 1e300, 1, 1, 1), "not a place", false},
	} {
		rule := straightZone(c.ring)
		if err := CheckZone(rule); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got error %v, want %q", name, err, c.want)
		}
		if got := IsSliver(rule.Polygons[0]); got != c.isSliver {
			t.Errorf("%s: IsSliver is %t", name, got)
		}
	}
}

func TestStraightRoutes(t *testing.T) {
	for name, c := range map[string]struct{ line, on, off []fleet.Point }{
		// The corridor is 1 m, and 0.00001° is 1.1 m.
		"a parallel":           {lonLats(-123, 49, -95, 49), lonLats(-109, 49.000008, -109, 48.999992), lonLats(-109, 49.00001, -109, 48.99999)},
		"the short way":        {lonLats(170, 40, -170, 60), lonLats(180, 50, -175, 55), lonLats(0, 50)},
		"the equator":          {lonLats(-180, 0, 180, 0), lonLats(0, 0, 90, 0, -135, 0), lonLats(0, 0.00001)},
		"pole to pole":         {lonLats(30, -90, 30, 90), lonLats(30, 0), lonLats(-150, 0)},
		"a spiral to the pole": {lonLats(0, 80, 90, 90), lonLats(45, 85), lonLats(0, 85)},
		"over at 180 and -180": {lonLats(179, 10, 180, 10, -180, 10, -179, 10), lonLats(-179.5, 10), lonLats(0, 10)},
		"ending at -180":       {lonLats(179, 10, 180, 10, -180, 10), lonLats(179.5, 10), lonLats(0, 10)},
	} {
		rule := straightRoute(c.line)
		if err := CheckRoute(rule); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		corridor := NewCorridor(rule)
		for _, p := range slices.Concat(c.on, c.off) {
			if got, _ := corridor.Locate(p, 0); got != slices.Contains(c.on, p) {
				t.Errorf("%s: %v is on the route: %t", name, p, got)
			}
		}
	}
}

// Three times round at 60° is three halves of the equator.
func TestAStraightRouteIsMeasuredAlongItsEdges(t *testing.T) {
	err := CheckRoute(straightRoute(lonLats(-180, 60, 180, 60, -180, 60, 180, 60)))
	if err == nil || !strings.Contains(err.Error(), "60045 km long") {
		t.Errorf("got error %v", err)
	}
}

// randomEdge is from 100 m to a third of a turn long, and is often near a pole.
func randomEdge(random *rand.Rand) (from, to fleet.Point) {
	size := 0.001 * math.Pow(120e3, random.Float64())
	from = fleet.Point{Lat: 90 * math.Sin(2*math.Pi*random.Float64()), Lon: 360*random.Float64() - 180}
	to.Lat = max(-90, min(90, from.Lat+size*(random.Float64()-0.5)))
	to.Lon = from.Lon + size*(2*random.Float64()-1)
	return from, to
}

func between(from, to fleet.Point, fraction float64) fleet.Point {
	return fleet.Point{Lat: from.Lat + fraction*(to.Lat-from.Lat), Lon: from.Lon + fraction*math.Remainder(to.Lon-from.Lon, 360)}
}

func TestArcsStayNearAStraightEdge(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 300 {
		from, to := randomEdge(random)
		arcs := RouteAsArcs(straightRoute([]fleet.Point{from, to})).Lines[0]
		for range 5 {
			p := between(from, to, random.Float64())
			if metres := metresFrom(arcs, p); metres > edgeTolerance {
				t.Fatalf("from %v to %v, the arcs miss %v by %v m", from, to, p, metres)
			}
		}
	}
}

func TestStraightEdgesStayNearAnArc(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	arcs := [][]fleet.Point{lonLats(0, 80, 180, 80), lonLats(0, 80, 77, 90), lonLats(170, 50, -170, 50), lonLats(-30, -30, 30, 30), lonLats(350, 50, 10, 50)}
	for range 200 {
		from, to := randomEdge(random)
		arcs = append(arcs, []fleet.Point{from, to})
	}
	for _, arc := range arcs {
		rule := RouteAsStraight(fleet.RouteRule{Lines: [][]fleet.Point{arc}, Corridor: 1})
		if err := CheckRoute(rule); err != nil {
			t.Fatalf("%v: %v", arc, err)
		}
		line := rule.Lines[0]
		for i, to := range line[1:] {
			p := between(line[i], to, 0.5)
			if metres := metresFrom(arc, p); metres > edgeTolerance+0.002 && (len(line) > 2 || metres > unnoticedStray) {
				t.Fatalf("%v is %v m from the arc %v", p, metres, arc)
			}
		}
	}
}

func TestAnArcFrom180ToMinus180GoesNowhere(t *testing.T) {
	rule := fleet.ZoneRule{Polygons: [][][]fleet.Point{{lonLats(-180, -80, -60, -70, 60, -70, 180, -80, 180, -85, -180, -85)}}}
	wantZone(t, rule, lonLats(0, -88), lonLats(0, -70))
	wantZone(t, ZoneAsStraight(rule), lonLats(0, -88), lonLats(0, -70))
}

func TestShortEdgesGainNoPoints(t *testing.T) {
	rule := straightZone(boxRing(7, 45, 7.025, 45.02)) // 2 km square
	if got := ZoneAsArcs(rule).Polygons; !reflect.DeepEqual(got, rule.Polygons) {
		t.Errorf("as arcs, it is %v", got)
	}
	if NewZone(rule).whole == nil {
		t.Error("it is not compact")
	}
	rule = fleet.ZoneRule{Polygons: [][][]fleet.Point{{boxRing(7, 45, 7.2, 45.15)}}} // 16 km square
	if got := ZoneAsStraight(rule).Polygons; !reflect.DeepEqual(got, rule.Polygons) {
		t.Errorf("as straight edges, it is %v", got)
	}
}

// zigzag has edges that would each need thousands of points.
func zigzag(points int) (ring []fleet.Point) {
	for i := range points - 1 {
		ring = append(ring, fleet.Point{Lat: 40 + 20*float64(i)/float64(points), Lon: float64(i%2) * 80})
	}
	return append(ring, fleet.Point{Lat: 50, Lon: -30})
}

func TestTooManyEdgesRoundTheWorldAreRefused(t *testing.T) {
	var ring []fleet.Point
	for i := range 60_001 {
		ring = append(ring, fleet.Point{Lat: 40 + float64(i)/1e4, Lon: float64(i%2)*360 - 180})
	}
	if err := CheckZone(straightZone(ring)); err == nil || !strings.Contains(err.Error(), "too many edges") {
		t.Errorf("got error %v", err)
	}
}

func TestAddedPointsAreBounded(t *testing.T) {
	for _, points := range []int{100, 30_000, MaxPoints - 1} {
		rule := straightZone(zigzag(points))
		if got := ZoneAsArcs(rule).Points(); got > points+1+maxAdded {
			t.Errorf("%d points became %d as arcs", points, got)
		}
		rule.Straight = false
		if got := ZoneAsStraight(rule).Points(); got > min(points+1+maxAdded, MaxPoints) {
			t.Errorf("%d points became %d as straight edges", points, got)
		}
	}
}
