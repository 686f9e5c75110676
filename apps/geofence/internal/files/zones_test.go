package files_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

func ring(boundary, coordinates string) string {
	return "<" + boundary + "><LinearRing><coordinates>" + coordinates + "</coordinates></LinearRing></" + boundary + ">"
}

const sliver = `[[[5,5],[6,6],[5,5]]]`

var zoneFiles = cases{
	square: "f " + aSquare,
	feature(`"id":3,"properties":{"NAME":"n"}`, square):    "n " + aSquare,
	feature(`"id":"d1","properties":{"name":"n"}`, square): "d1 " + aSquare,
	feature(`"id":3`, square):                              "3 " + aSquare,
	with(`"radius":"2 km"`, point):                         "f {2 1} 2000",
	collection(square, point, square): "f-1 " + aSquare + "|f-2 " + aSquare +
		"|passed over, being a point with no radius: feature 2|named after the file, having no id or name: feature 1, and 1 more",
	collection(with(`"name":"a","state":1`, square), with(`"name":"a","state":2`, square)): "a " + aSquare + "|a-2 " + aSquare + "|numbered...",
	collection(with(`"name":"a"`, square), with(`"name":"a"`, square)):                     "a [" + aSquare[1:len(aSquare)-1] + " " + aSquare[1:] + "|merged...",

	`{"type":"LineString","coordinates":[[0,0],[1,0],[1,1],[0,0]]}`:                         "f " + aSquare + "|closed line taken as an area: feature 1",
	`{"type":"MultiPolygon","coordinates":[` + sliver + `,[[[0,0],[1,0],[1,1],[0,0]],[]]]}`: "f " + aSquare + "|polygon dropped: feature 1, polygon 1 (it encloses less...",
	collection(`{"type":"Polygon","coordinates":`+sliver+`}`, with(`"id":"a"`, square)):     "a " + aSquare + "|polygon dropped...",
	`{"type":"Polygon","coordinates":` + sliver + `}`:                                       "f: feature 1: polygon 1: it encloses less than a square metre...",

	collection(line, point):    "f has no areas, only 1 line and 1 point...",
	with(`"radius":-5`, point): "f: feature 1: the radius is -5...",

	`<gpx><wpt lat="2" lon="1"><name>w</name><extensions><g:Proximity>30</g:Proximity></extensions></wpt></gpx>`:                       "w {2 1} 30",
	placemark(`<ExtendedData><Data name="Radius"><value>9</value></Data></ExtendedData><Point><coordinates>1,2</coordinates></Point>`): "f {2 1} 9",
	placemark(`<SimpleData name="NAME">n</SimpleData><MultiGeometry><Point><coordinates>1,2</coordinates></Point><Polygon>` +
		ring("innerBoundaryIs", "2,1 3,1 3,2") + ring("outerBoundaryIs", "0,0 9,0 9,9") + `</Polygon></MultiGeometry>`): "n [[[{0 0} {0 9} {9 9}] [{1 2} {1 3} {2 3}]]]",
}

func TestZones(t *testing.T) { zoneFiles.check(t, zones) }

func TestPropertiesOverrideDefaults(t *testing.T) {
	defaults := fleet.ZoneRule{Radius: 50, Confirm: 2, Dwell: time.Hour, SpeedLimit: 30}
	cases{
		with("", point):            "f 50 2 1h0m0s 30",
		with("", square):           "f 0 2 1h0m0s 30",
		zipped("stops.txt", stops): "x 50 2 1h0m0s 30|y 50 2 1h0m0s 30",
		with(`"Radius_m":7,"confirm":"3","dwell":"90s","speedLimit":0`, point): "f 7 3 1m30s 0",
		with(`"dwell":60,"speed_limit":"10 mph"`, point):                       "f 50 2 1m0s 16.09344",
		with(`"dwell_minutes":5,"radius":"wide"`, point):                       `f 50 2 5m0s 30|radius not used: feature 1 ("wide" is not understood as a radius)`,
	}.check(t, func(text string) string {
		read, report, err := files.ReadZones(files.FromBytes("f", []byte(text)), defaults)
		var got []string
		for _, z := range read {
			got = append(got, fmt.Sprint(z.ID, z.Rule.Radius, z.Rule.Confirm, z.Rule.Dwell, z.Rule.SpeedLimit))
		}
		return outcome(got, report, err)
	})
	read, _, err := files.ReadRoutes(files.FromBytes("f", []byte(with(`"corridor":25,"confirm":4`, line))), fleet.RouteRule{Corridor: 100, Confirm: 1})
	if err != nil || read[0].Rule.Corridor != 25 || read[0].Rule.Confirm != 4 {
		t.Errorf("got %v, error %v", read, err)
	}
}

func TestGeometriesOfRequests(t *testing.T) {
	cases{
		collection(line, with("", line)): "[[{2 1} {4 3}] [{2 1} {4 3}]] <nil>\n",
		square:                           "[] the geometry has no lines, only 1 area...",
	}.check(t, func(text string) string { return fmt.Sprintln(files.ParseLines([]byte(text))) })
	cases{
		square:                   aSquare + " {0 0} <nil>",
		with("", point):          "[] {2 1} <nil>",
		collection(point, point): "[] {0 0} the geometry has no areas, only 2 points...",
		`{"type":"Polygon","coordinates":` + sliver + `}`: "[] {0 0} the geometry: polygon 1: it encloses less...",

		collection(`{"type":"Polygon","coordinates":`+sliver+`}`, square):                              aSquare + " {0 0} <nil>",
		collection(square, `{"type":"Polygon","coordinates":[[[-1,-1],[1,1],[1,-1],[-1,1],[-1,-1]]]}`): "[] {0 0} the geometry: polygon 2: it encloses less...",
	}.check(t, func(text string) string {
		rule, err := files.ParseArea([]byte(text))
		return fmt.Sprint(rule.Polygons, rule.Centre, err)
	})
}
