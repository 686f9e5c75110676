package atlas

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/planar"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

var middle = orb.Point{500, 400}

func at(lat, lon float64) fleet.Point { return fleet.Point{Lat: lat, Lon: lon} }

// around returns a view with a place at its middle.
func around(place fleet.Point, zoom float64) View {
	p, scale := Project(place), 256*math.Exp2(zoom)
	return View{Zoom: zoom, Left: p[0]*scale - middle[0], Top: p[1]*scale - middle[1], Width: 1000, Height: 800}
}

func decode(data []byte) (marks []mark, inView int, ids []string) {
	n, inView := int(binary.LittleEndian.Uint32(data[4:])), int(binary.LittleEndian.Uint32(data[8:]))
	for i := range n {
		xy := data[12+4*i:]
		marks = append(marks, mark{binary.LittleEndian.Uint16(xy), binary.LittleEndian.Uint16(xy[2:]), State(data[12+4*n+i]), data[12+5*n+i]})
	}
	return marks, inView, strings.Fields(string(data[12+6*n:]))
}

func linesOf(f Figure) (lines orb.MultiLineString) {
	for _, part := range f.Parts {
		var line orb.LineString
		for xy := range slices.Chunk(part, 2) {
			line = append(line, orb.Point{float64(xy[0]), float64(xy[1])})
		}
		lines = append(lines, line)
	}
	return lines
}

// fills reports whether the page, which fills by the even-odd rule, would colour a place.
func fills(shapes []Shape, place fleet.Point) (filled bool) {
	for _, figure := range Draw(around(place, 9), shapes).Figures {
		inside := false
		for _, ring := range linesOf(figure) {
			inside = inside != planar.RingContains(orb.Ring(ring), middle)
		}
		filled = filled || inside
	}
	return filled
}

func TestMarksAreOnlyThoseInViewAcrossTheAntimeridian(t *testing.T) {
	vehicles := []Vehicle{{"west", Project(at(0, 179)), Normal}, {"far", Project(at(0, 0)), Normal}, {"east", Project(at(0, -179)), Speeding}}
	marks, inView, ids := decode(Marks(around(at(0, 180), 8), vehicles))
	// A degree is 65,536 / 360 pixels here.
	want := []mark{{4000 - 1456, 3200, Normal, 1}, {4000 + 1456, 3200, Speeding, 1}}
	if !slices.Equal(marks, want) || inView != 2 || !slices.Equal(ids, []string{"west", "east"}) {
		t.Errorf("got %v of %d, named %q; want %v", marks, inView, ids, want)
	}
}

func TestACrowdIsMergedButHidesNoAlert(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var vehicles []Vehicle
	for range 100_000 {
		vehicles = append(vehicles, Vehicle{"bus", Project(at(30+random.Float64(), -98+random.Float64())), Normal})
	}
	for _, state := range []State{Silent, Speeding, OffRoute} {
		vehicles = append(vehicles, Vehicle{"stray", vehicles[0].At, state})
	}
	marks, inView, ids := decode(Marks(around(at(30.5, -97.5), 9), vehicles))
	var counts [states]int
	for _, m := range marks {
		counts[m.state] += int(m.count)
	}
	if counts != [states]int{100_000, 1, 1, 1} || inView != len(vehicles) || len(marks) > 7000 || len(ids) > 0 {
		t.Errorf("%d marks and %d ids stand for %v of %d", len(marks), len(ids), counts, inView)
	}
}

func TestLongEdgesAreGreatCircles(t *testing.T) {
	for name, c := range map[string]struct{ from, to, through fleet.Point }{
		"north of its ends":     {at(45, -45), at(45, 45), at(math.Atan(math.Sqrt2)*180/math.Pi, 0)},
		"over the antimeridian": {at(45, 135), at(45, -135), at(math.Atan(math.Sqrt2)*180/math.Pi, 180)},
		"bending both ways":     {at(-45, -45), at(45, 45), at(math.Atan(math.Sqrt2/2)*180/math.Pi, 30)},
	} {
		shape := RouteShape("r", fleet.RouteRule{Lines: [][]fleet.Point{{c.from, c.to}}, Corridor: 100})
		figures := Draw(around(c.through, 14), []Shape{shape}).Figures
		if len(figures) != 1 || planar.DistanceFrom(linesOf(figures[0]), middle) > 1 {
			t.Errorf("%s: %v does not pass through %v", name, figures, middle)
		}
	}
}

func TestStraightEdgesAreStraightInDegrees(t *testing.T) {
	for name, c := range map[string]struct{ from, to, through fleet.Point }{
		"a parallel":            {at(45, -45), at(45, 45), at(45, 0)},
		"over the antimeridian": {at(40, 170), at(60, -170), at(55, -175)},
		"over the equator":      {at(-45, -45), at(45, 45), at(30, 30)},
		"round the world":       {at(60, -180), at(60, 180), at(60, 10)},
	} {
		shape := RouteShape("r", fleet.RouteRule{Lines: [][]fleet.Point{{c.from, c.to}}, Corridor: 100, Straight: true})
		figures := Draw(around(c.through, 17), []Shape{shape}).Figures
		if len(figures) != 1 || planar.DistanceFrom(linesOf(figures[0]), middle) > 1 {
			t.Errorf("%s: %v does not pass through %v", name, figures, middle)
		}
	}
}

func TestZonesFillWhatTheyHold(t *testing.T) {
	straight := func(ring ...fleet.Point) fleet.ZoneRule {
		return fleet.ZoneRule{Polygons: [][][]fleet.Point{{ring}}, Straight: true}
	}
	polygon := func(rings ...[]fleet.Point) fleet.ZoneRule { return fleet.ZoneRule{Polygons: [][][]fleet.Point{rings}} }
	for name, c := range map[string]struct {
		rule            fleet.ZoneRule
		inside, outside fleet.Point
	}{
		"over the antimeridian": {polygon([]fleet.Point{at(-5, 170), at(-5, -178), at(5, -178), at(5, 170)}), at(0, -179), at(0, -176)},
		"with a hole beyond it": {polygon([]fleet.Point{at(-5, 170), at(-5, -170), at(5, -170), at(5, 170)}, []fleet.Point{at(-1, -176), at(-1, -174), at(1, -175)}), at(0, 176), at(0, -175)},
		"round the pole":        {polygon([]fleet.Point{at(80, 0), at(80, 90), at(80, 180), at(80, -90)}), at(84, -45), at(82, -45)},
		"a straight box":        {straight(at(45, -123), at(45, -95), at(49, -95), at(49, -123)), at(45.1, -109), at(49.1, -109)},
		"a band":                {straight(at(60, -180), at(60, 180), at(70, 180), at(70, -180)), at(65, 0), at(71, 0)},
		"Antarctica":            {straight(at(-70, 0), at(-70, 170), at(-84, 180), at(-90, 180), at(-90, -180), at(-84, -180), at(-70, -170)), at(-71, 90), at(-69, 90)},
		"a wide circle":         {fleet.ZoneRule{Centre: at(60, 0), Radius: 1_112_000}, at(69.9, 0), at(49.9, 0)},
		"a circle with a pole":  {fleet.ZoneRule{Centre: at(-80, 0), Radius: 2_224_000}, at(-82, 170), at(-78, 170)},
	} {
		if shapes := ZoneShapes("z", c.rule); !fills(shapes, c.inside) || fills(shapes, c.outside) {
			t.Errorf("%s: inside is filled: %v; outside: %v", name, fills(shapes, c.inside), fills(shapes, c.outside))
		}
	}
}

func TestARouteIsCutAndSimplifiedButKeepsItsCorridor(t *testing.T) {
	var line []fleet.Point
	for i := range 100_000 {
		line = append(line, at(60, float64(i)/1e4))
	}
	shapes := []Shape{RouteShape("r", fleet.RouteRule{Lines: [][]fleet.Point{line}, Corridor: 2000})}
	// The line is out of sight, 1,900 m to the south; a pixel is 2.39 m.
	figures := Draw(around(at(60.0171, 5), 15), shapes).Figures
	if len(figures) != 1 || figures[0].points() != 2 || math.Abs(float64(figures[0].Reach)-838) > 2 {
		t.Errorf("got %v", figures)
	}
}

func TestManySmallZonesWaitForACloserLook(t *testing.T) {
	shapes := ZoneShapes("city", fleet.ZoneRule{Centre: at(0.1, 0.1), Radius: 9000})
	for i := range 10_000 {
		shapes = append(shapes, ZoneShapes(fmt.Sprint(i), fleet.ZoneRule{Centre: at(float64(i/100)/500, float64(i%100)/500), Radius: 100})...)
	}
	SortShapes(shapes)
	for zoom, want := range map[float64]int{8: 1, 12: maxFigures} {
		if d := Draw(around(at(0.1, 0.1), zoom), shapes); len(d.Figures) != want || d.Omitted != len(shapes)-want || d.Figures[0].ID != "city" {
			t.Errorf("at zoom %v, %d are drawn and %d omitted", zoom, len(d.Figures), d.Omitted)
		}
	}
	if d := Draw(around(at(0.1, 0.1), 16), shapes); len(d.Figures) < 50 || d.Omitted != 0 {
		t.Errorf("close up, %d are drawn and %d omitted", len(d.Figures), d.Omitted)
	}
}

func TestAnExtentTakesTheShortWayRound(t *testing.T) {
	for _, lons := range [][2]float64{{179, -179}, {-1, 1}, {100, 102}} {
		var a, b Extent
		a.Add(Project(at(0, lons[0])).Bound())
		b.Add(Project(at(1, lons[1])).Bound())
		if edges := a.Union(b).Edges(); math.Abs(360*(edges[2]-edges[0])-2) > 1e-6 {
			t.Errorf("%v: got %v", lons, edges)
		}
	}
}

func FuzzView(f *testing.F) {
	f.Add("zoom=1&left=-1e12&top=0&width=8000&height=8000")
	f.Add("zoom=9.25&left=-3.5&top=77000.5&width=1&height=1000")
	f.Add("zoom=NaN&left=Inf&top=&width=0")
	shapes := append(ZoneShapes("z", fleet.ZoneRule{Centre: at(80, 179), Radius: 3e6}), RouteShape("r", fleet.RouteRule{Lines: [][]fleet.Point{{at(0, 0)}, {}}, Corridor: 1}))
	vehicles := slices.Repeat([]Vehicle{{"a", Project(at(90, 180)), OffRoute}, {"b", Project(at(0, -360)), Normal}}, maxNamed)
	f.Fuzz(func(t *testing.T, text string) {
		query, _ := url.ParseQuery(text)
		view, err := ParseView(query)
		if err != nil {
			return
		}
		Draw(view, shapes)
		marks, _, _ := decode(Marks(view, vehicles))
		for _, m := range marks {
			if float64(m.x)/subpixels > view.Width+1 || float64(m.y)/subpixels > view.Height+1 {
				t.Fatalf("%v is outside %v", m, view)
			}
		}
	})
}
