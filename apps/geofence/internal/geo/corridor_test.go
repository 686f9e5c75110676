package geo

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

const radians = math.Pi / 180

// The reference is spherical trigonometry, and shares nothing with the index.

func angleAndBearing(a, b fleet.Point) (angle, bearing float64) {
	lat1, lat2, dLon := a.Lat*radians, b.Lat*radians, (b.Lon-a.Lon)*radians
	h := square(math.Sin((lat2-lat1)/2)) + math.Cos(lat1)*math.Cos(lat2)*square(math.Sin(dLon/2))
	return 2 * math.Asin(math.Sqrt(h)), math.Atan2(math.Sin(dLon)*math.Cos(lat2), math.Cos(lat1)*math.Sin(lat2)-math.Sin(lat1)*math.Cos(lat2)*math.Cos(dLon))
}

func travel(from fleet.Point, metres, bearing float64) fleet.Point {
	angle, lat := metres/EarthRadius, from.Lat*radians
	to := math.Asin(math.Sin(lat)*math.Cos(angle) + math.Cos(lat)*math.Sin(angle)*math.Cos(bearing))
	dLon := math.Atan2(math.Sin(bearing)*math.Sin(angle)*math.Cos(lat), math.Cos(angle)-math.Sin(lat)*math.Sin(to))
	return fleet.Point{Lat: to / radians, Lon: math.Remainder(from.Lon+dLon/radians, 360)}
}

func metresFrom(line []fleet.Point, p fleet.Point) float64 {
	nearest := math.Inf(1)
	for i, a := range line {
		toPlace, placeBearing := angleAndBearing(a, p)
		edge, edgeBearing := angleAndBearing(a, line[min(i+1, len(line)-1)])
		nearest = min(nearest, toPlace)
		if along := math.Atan(math.Tan(toPlace) * math.Cos(placeBearing-edgeBearing)); along > 0 && along < edge {
			nearest = min(nearest, math.Abs(math.Asin(math.Sin(toPlace)*math.Sin(placeBearing-edgeBearing))))
		}
	}
	return nearest * EarthRadius
}

func wander(random *rand.Rand, at fleet.Point, points int, step float64) []fleet.Point {
	line, heading := []fleet.Point{at}, 0.0
	for len(line) < points {
		heading += random.NormFloat64() / 2 * min(1, math.Sqrt(step/100)) // as winding, however densely it is sampled
		line = append(line, travel(line[len(line)-1], step*random.Float64(), heading))
	}
	return line
}

func TestAgreesWithBruteForce(t *testing.T) {
	random, inside, outside := rand.New(rand.NewPCG(1, 2)), 0, 0
	for _, start := range []fleet.Point{{Lat: 30, Lon: -97}, {Lat: -17, Lon: 179.9999}, {Lat: 89.99}, {}} {
		for _, step := range []float64{1, 80, 300_000} {
			for _, points := range []int{1, 2, 25} {
				rule := fleet.RouteRule{Lines: [][]fleet.Point{wander(random, start, points, step), nil}, Corridor: []float64{1, 40, 5000}[random.IntN(3)]}
				line, corridor := rule.Lines[0], NewCorridor(rule)
				for range 1000 {
					i := random.IntN(points)
					edge, bearing := angleAndBearing(line[i], line[min(i+1, points-1)])
					p := travel(travel(line[i], edge*EarthRadius*random.Float64(), bearing), 3*rule.Corridor*random.Float64(), 7*random.Float64())
					metres := metresFrom(line, p)
					got, _ := corridor.Locate(p, random.Uint32N(30)-2)
					if got != (metres <= rule.Corridor) && math.Abs(metres-rule.Corridor) > 0.01 {
						t.Fatalf("%v is %v m from %v, and with a corridor of %v the answer is %t", p, metres, line, rule.Corridor, got)
					}
					if got {
						inside++
					} else {
						outside++
					}
				}
			}
		}
	}
	if min(inside, outside) < 5000 {
		t.Errorf("%d inside and %d outside is too lopsided a test", inside, outside)
	}
}

func TestWorkDoesNotGrowWithTheRoute(t *testing.T) {
	for _, step := range []float64{1, 100} {
		for _, points := range []int{10, 10_000} {
			line := wander(rand.New(rand.NewPCG(1, 2)), fleet.Point{Lat: 30}, points, step)
			corridor, candidates := NewCorridor(fleet.RouteRule{Lines: [][]fleet.Point{line}, Corridor: 40}), 0
			for _, p := range line {
				candidates += len(corridor.grid.near(vectorOf(p)))
			}
			if candidates/points > 40 {
				t.Errorf("%d points up to %v m apart give %d candidates for a fix", points, step, candidates/points)
			}
		}
	}
}

func TestCheckRoute(t *testing.T) {
	for want, rule := range map[string]fleet.RouteRule{
		"the corridor is NaN m":    {Corridor: math.NaN()},
		"it has no points":         {Corridor: 1, Lines: [][]fleet.Point{nil}},
		"longitude swapped":        {Corridor: 1, Lines: [][]fleet.Point{{{Lat: 101.38, Lon: 3}}}},
		"is not a place":           {Corridor: 1, Lines: [][]fleet.Point{{{Lat: math.NaN()}}}},
		"far side of the Earth":    {Corridor: 1, Lines: [][]fleet.Point{{{}, {Lon: 180}}}},
		"over the limit of 50000":  {Corridor: 1, Lines: [][]fleet.Point{{{}, {Lon: 160}, {}, {Lon: 160}}}},
		"over the limit of 150000": {Corridor: 1, Lines: [][]fleet.Point{make([]fleet.Point, MaxPoints+1)}},
	} {
		if err := CheckRoute(rule); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}

func BenchmarkLocateWithoutAHint(b *testing.B) {
	for name, points := range map[string]int{"10": 10, "10000": 10_000} {
		b.Run(name, func(b *testing.B) {
			line := wander(rand.New(rand.NewPCG(1, 2)), fleet.Point{Lat: 30}, points, 100)
			corridor := NewCorridor(fleet.RouteRule{Lines: [][]fleet.Point{line}, Corridor: 40})
			for i := 0; b.Loop(); i++ {
				corridor.Locate(line[i*7919%points], 1<<30)
			}
		})
	}
}

// The sketch must settle most places that are well inside, or it only costs time.
func TestTheSketchSaysYesOnlyInsideAndUsuallyThere(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, start := range []fleet.Point{{Lat: 30, Lon: -97}, {Lat: -70, Lon: 20}, {Lat: 0.01}, {Lat: 60, Lon: 179.99}} {
		for _, step := range []float64{80, 8000} {
			line := wander(random, start, 30, step)
			corridor := NewCorridor(fleet.RouteRule{Lines: [][]fleet.Point{line}, Corridor: 40})
			var wellInside, settled int
			for range 2000 {
				i := random.IntN(len(line) - 1)
				edge, bearing := angleAndBearing(line[i], line[i+1])
				p := travel(travel(line[i], edge*EarthRadius*random.Float64(), bearing), 60*random.Float64(), 7*random.Float64())
				metres := metresFrom(line, p)
				_, hint := corridor.Locate(p, 0)
				_, found := corridor.sketch.nearHint(p, hint)
				if found && metres > 40 {
					t.Fatalf("%v is %v m from %v", p, metres, line)
				}
				if metres < 20 {
					wellInside++
					if found {
						settled++
					}
				}
			}
			if step < 100 && settled < wellInside*9/10 {
				t.Errorf("near %v, %d of %d places are settled", start, settled, wellInside)
			}
		}
	}
}
