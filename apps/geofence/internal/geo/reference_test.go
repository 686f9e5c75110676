package geo

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"strconv"
	"testing"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
)

func readReference(t *testing.T, name string) []byte {
	content, err := os.ReadFile("../../../../../shared/data/geojson/" + name)
	launchtest.Need(t, err)
	return content
}

func decode[T any](t *testing.T, text []byte) (value T) {
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

type position [2]float64

func (p position) point() fleet.Point { return fleet.Point{Lat: p[1], Lon: p[0]} }

func lineOf(positions []position) (line []fleet.Point) {
	for _, p := range positions {
		line = append(line, p.point())
	}
	return line
}

// Turf measures on the same sphere, with the same edges.
func TestDistancesToLinesAgreeWithTurf(t *testing.T) {
	for _, c := range decode[[]struct {
		Name   string
		Point  position
		Line   []position
		Metres float64 `json:"expected_m"`
	}](t, readReference(t, "point-to-line.json")) {
		for _, spare := range []float64{-0.01, 0.01} {
			corridor := NewCorridor(fleet.RouteRule{Lines: [][]fleet.Point{lineOf(c.Line)}, Corridor: min(c.Metres+spare, MaxCorridor)})
			located, _ := corridor.Locate(c.Point.point(), 0)
			if corridor.Reaches(c.Point.point(), c.Metres+spare) != (spare > 0) || located != (spare > 0 && c.Metres < MaxCorridor) {
				t.Errorf("%s: want %v m; trigonometry gives %v", c.Name, c.Metres, metresFrom(lineOf(c.Line), c.Point.point()))
			}
		}
	}
}

// GeographicLib measures on the ellipsoid, from which the docs say that the sphere is within 0.6%.
func TestDistancesAreNearGeographicLibs(t *testing.T) {
	rows, err := csv.NewReader(bytes.NewReader(readReference(t, "geodesic-wgs84.csv"))).ReadAll()
	if err != nil || len(rows) < 10 {
		t.Fatal(len(rows), err)
	}
	for _, row := range rows[1:] {
		cell := func(i int) float64 {
			value, err := strconv.ParseFloat(row[i], 64)
			if err != nil {
				t.Fatal(err)
			}
			return value
		}
		if got := Distance(fleet.Point{Lat: cell(0), Lon: cell(1)}, fleet.Point{Lat: cell(3), Lon: cell(4)}); math.Abs(got/cell(6)-1) > 0.006 {
			t.Errorf("%v: got %v", row, got)
		}
	}
}

// Turf's edges are straight in degrees. Cut into short pieces, as the docs advise for that, ours are too.
func TestContainmentAgreesWithTurf(t *testing.T) {
	reference := decode[struct {
		Polygons map[string]struct {
			Type        string
			Coordinates json.RawMessage
		}
		Cases []struct {
			Polygon, Expected string
			Point             position
		}
	}](t, readReference(t, "point-in-polygon.json"))
	for _, c := range reference.Cases {
		geometry := reference.Polygons[c.Polygon]
		if geometry.Type == "Polygon" {
			geometry.Coordinates = []byte("[" + string(geometry.Coordinates) + "]")
		}
		polygons, p := decode[[][][]position](t, geometry.Coordinates), SpotOf(c.Point.point())
		asGiven, cut := zoneOf(t, polygons, 1), zoneOf(t, polygons, 2000)
		if c.Expected == "boundary" {
			if !cut.NearEdge(p, 1) {
				t.Errorf("%+v: it is over a metre from the edge", c)
			}
		} else if want := c.Expected == "inside"; cut.Contains(p) != want || asGiven.Contains(p) != want {
			t.Errorf("%+v: got %t, and %t with short edges", c, asGiven.Contains(p), cut.Contains(p))
		}
	}
	if len(reference.Cases) < 30 {
		t.Errorf("there are only %d cases", len(reference.Cases))
	}
}

func zoneOf(t *testing.T, polygons [][][]position, pieces int) Zone {
	rule := fleet.ZoneRule{Polygons: make([][][]fleet.Point, len(polygons))}
	for i, rings := range polygons {
		for _, ring := range rings {
			var points []fleet.Point
			for j, to := range ring[1:] {
				for piece := range pieces {
					from, share := ring[j], float64(piece)/float64(pieces)
					points = append(points, position{from[0] + share*(to[0]-from[0]), from[1] + share*(to[1]-from[1])}.point())
				}
			}
			rule.Polygons[i] = append(rule.Polygons[i], points)
		}
	}
	if err := CheckZone(rule); err != nil {
		t.Fatal(err)
	}
	return NewZone(rule)
}
