package files_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

func TestRoutes(t *testing.T) {
	const line = `{"type":"LineString","coordinates":[[1,2,99],[3,4]]}`
	feature := func(members string) string { return `{"type":"Feature",` + members + `,"geometry":` + line + `}` }
	collection := func(features ...string) string {
		return `{"type":"FeatureCollection","features":[` + strings.Join(features, ",") + `]}`
	}
	for text, want := range map[string]string{
		"\ufeff" + line: "[{city [[{2 1} {4 3}]]}] <nil>",
		feature(`"id":7,"properties":{"name":"n"}`):                                                                 "[{7 [[{2 1} {4 3}]]}] <nil>",
		feature(`"id":7,"properties":{"ROUTE_ID":801.0}`):                                                           "[{801 [[{2 1} {4 3}]]}] <nil>",
		collection(feature(`"id":"a"`), `{"type":"Feature","geometry":null}`, feature(`"properties":{"name":"a"}`)): "[{a [[{2 1} {4 3}] [{2 1} {4 3}]]}] <nil>",
		`{"type":"GeometryCollection","geometries":[{"type":"Point","coordinates":[0,0]},` + line + `]}`:            "[{city [[{2 1} {4 3}]]}] <nil>",
		`{"type":"Point","coordinates":[0,0]}`:                                                                      "[] city.json has no lines; a route is a GeoJSON LineString or MultiLineString",
		`{"type":"LineString","coordinates":[[3,101.38]]}`:                                                          "[] city.json: feature 1: point 1: latitude 101.38 is out of range; are latitude and longitude swapped?",
		`{"type":"LineString","coordinates":[[3,null]]}`:                                                            "[] city.json: feature 1: point 1 needs a longitude and a latitude",
		"{\n \"type\": x}": "[] city.json:2:10: not GeoJSON: invalid character 'x' looking for beginning of value",
	} {
		if got := fmt.Sprintln(files.ReadRoutes("city.json", strings.NewReader(text))); got != want+"\n" {
			t.Errorf("%s:\ngot  %swant %s", text, got, want)
		}
	}
}

func positions(text string) (got []string) {
	read, err := files.ReadPositions("p.csv", strings.NewReader(text), files.PositionOptions{
		Times: new(table.Times), OnSkip: func(bad *table.RowError) { got = append(got, bad.Error()) },
	})
	if err != nil {
		return append(got, err.Error())
	}
	for _, fix := range read.Fixes {
		got = append(got, fmt.Sprint(fix.Vehicle, " ", fix.At.UTC().Format(time.DateTime), " ", fix.Position, fix.Route))
	}
	return got
}

func TestPositions(t *testing.T) {
	const heading = "vehicle,time,lat,lon\n"
	for text, want := range map[string]string{
		"Route;Bus;Date;Time;Latitude;Lng\n7;a;01.02.2024;10:00;1,5;−2,5": "a 2024-02-01 10:00:00 {1.5 -2.5} 7",
		heading + "a,01/02/2024 10:00,1,2\na,01/13/2024 10:00,1,2":        "a 2024-01-02 10:00:00 {1 2} |a 2024-01-13 10:00:00 {1 2} ",
		heading + "a,01/02/2024 10:00,1,2":                                `p.csv:2: "01/02/2024 10:00" could have the day or the month first; give --date-order dmy or mdy`,
		heading + "a,60,north,2\n,60,1,2\na,60,NaN,2\na,60,1,2":           `p.csv:2: latitude "north" is not a number|p.csv:3: the vehicle is missing|p.csv:4: latitude "NaN" is not a number|a 1970-01-01 00:01:00 {1 2} `,
		"vehicle,time,lat,lon,route\n5.0,60,(1.5),2.5-,801.0":             "5 1970-01-01 00:01:00 {-1.5 -2.5} 801",
		"time,lat,lon\n60,1,2":                                            "p.csv has no column named vehicle_id or vehicle; if it is one vehicle's track, name that with --vehicle",
	} {
		if got := strings.Join(positions(text), "|"); got != want {
			t.Errorf("%q:\ngot  %s\nwant %s", text, got, want)
		}
	}
}

func FuzzFiles(f *testing.F) {
	f.Add(`{"type":"MultiLineString","coordinates":[[[1,2],[3,4]]]}`)
	f.Add("vehicle,time,lat,lon\na,60,1,2")
	f.Fuzz(func(t *testing.T, text string) {
		if routes, err := files.ReadRoutes("r", strings.NewReader(text)); err == nil && (len(routes[0].Lines[0]) == 0 || routes[0].ID.IsZero()) {
			t.Errorf("got %v", routes)
		}
		if got := strings.Join(positions(text), ""); strings.Contains(got, "{NaN") && !strings.Contains(text, "{NaN") {
			t.Errorf("got %s", got)
		}
	})
}
