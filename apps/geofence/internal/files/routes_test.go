package files_test

import (
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

var geoJSONRoutes = cases{
	"\ufeff" + line: "f " + aLine,
	utf16(line):     "f " + aLine,
	gzipped(line):   "f " + aLine,
	feature(`"id":7,"properties":{"name":"n"}`, line):                            "7 " + aLine,
	feature(`"id":0,"properties":{"NAME":"n"}`, line):                            "n " + aLine,
	feature(`"id":7,"properties":{"OBJECTID":7,"Rte_Name":"n"}`, line):           "n " + aLine,
	feature(`"id":7,"properties":{"ROUTE_ID":801.0}`, line):                      "801 " + aLine,
	feature(`"properties":[]`, line):                                             "f " + aLine,
	with(`"type":"route","route":"bus","ref":"9"`, line):                         "9 " + aLine,
	with(`"name":" a\n\u001bb "`, line):                                          "a b " + aLine,
	with(`"name":"`+strings.Repeat("é", 70)+`"`, line):                           strings.Repeat("é", 63) + " " + aLine + "|name cut to 127 bytes: feature 1",
	"\x1e" + with(`"id":"a"`, line) + "\n\x1e" + with(`"id":"b"`, line):          "a " + aLine + "|b " + aLine,
	"[" + with(`"id":"a"`, line) + "]":                                           "a " + aLine,
	`{"type":"GeometryCollection","geometries":[` + point + "," + line + `]}`:    "f " + aLine,
	feature(`"crs":{"properties":{"name":"urn:ogc:def:crs:EPSG::4269"}}`, line):  "f " + aLine,
	feature(`"crs":{"properties":{"name":"urn:ogc:def:crs:EPSG::27700"}}`, line): `f: its crs is "urn:ogc:def:crs:EPSG::27700", not WGS 84 degrees...`,
	collection(with(`"id":"a"`, line), with("", "null"), with(`"name":"a"`, line), point): "a [[{2 1} {4 3}] [{2 1} {4 3}]]|passed over, being empty: feature 2|" +
		`merged into an earlier route of the same name, or with none: feature 3 ("a")|passed over, having no lines: feature 4`,

	collection(point, square):           "f has no lines, only 1 area and 1 point...",
	`{"type":"Topology","arcs":[]}`:     "f: this is TopoJSON...",
	line + "\n{\n \"type\": x}":         "f:3:10: not GeoJSON: invalid character 'x'...",
	line[:30]:                           "f is cut short...",
	collection(line, `{"type":"Line"}`): `f: feature 2: not GeoJSON: "Line" is not a type of geometry`,
	with(`"corridor":0.1`, line):        `f: feature 1: route "f": the corridor is 0.1 m...`,
	with(`"confirm":1.5`, line):         `f: feature 1: route "f": confirm is 1.5...`,
	"":                                  "f is empty",

	`{"type":"LineString","coordinates":[[3,101.38]]}`:      "f: feature 1: point 1: latitude 101.38 is out of range; are latitude and longitude swapped?",
	`{"type":"LineString","coordinates":[[530000,180000]]}`: "f: feature 1: point 1: latitude 180000, longitude 530000 is not a place in degrees; are the coordinates projected, or scaled?",
	`{"type":"LineString","coordinates":[[3,null]]}`:        "f: feature 1: point 1 needs a longitude and a latitude",

	strings.Repeat(`{"type":"GeometryCollection","geometries":[`, 20) + strings.Repeat("]}", 20): "f: feature 1: collections are nested more than 8 deep",
}

func TestRoutesFromGeoJSON(t *testing.T) { geoJSONRoutes.check(t, routes) }

const segment = `<trkseg><trkpt lat="2" lon="1"><name>p</name></trkpt><trkpt lat="0" lon="0"/><trkpt lon="3" lat="4"/></trkseg>`

var xmlRoutes = cases{
	"<gpx><trk>" + segment + "<trkseg/>" + segment + "</trk></gpx>\x00\x00":                                  "f [[{2 1} {4 3}] [{2 1} {4 3}]]",
	"<?xml version='1.0' encoding='ISO-8859-1'?><gpx><trk><name>\xe9 & b</name>" + segment + "</trk></gpx>":  "é & b " + aLine,
	utf16("<?xml version='1.0' encoding='UTF-16'?><gpx><trk><name>é</name>" + segment + "</trk></gpx>"):      "é " + aLine,
	`<gpx><rte><rtept lat="2" lon="1"><extensions><g:rpt lat="4" lon="3"/></extensions></rtept></rte></gpx>`: "f " + aLine,

	"<gpx>\n<rte>\n<rtept lat='x' lon='1'/>": `f:3: latitude "x" is not a number`,
	"<gpx><trk>" + segment:                   "f:1: the file is cut short",
	"<gpx>" + strings.Repeat("<a>", 300):     "f:1: elements are nested more than 200 deep",
	"<html></html>":                          "f has no lines or areas: it is not GeoJSON...",

	kmlLine("\n\t1,2,9\n\t3,4,9\n"): "f " + aLine,
	kmlLine("1, 2 3 , 4"):           "f " + aLine,
	kmlLine("1, 2, 0\n3, 4, 7"):     "f " + aLine,
	kmlLine("1,2, 3,4,"):            "f " + aLine,
	kmlLine("1,2,0,3,4,0"):          "f " + aLine,
	kmlLine("1,2,3,4,5,6"):          `f:1: point 1, "1,2,3,4,5,6", is not longitude,latitude...`,

	zipped("files/a.png", "x", "__MACOSX/._doc.kml", "x", "doc.kml", kmlLine("1,2 3,4")):                            "f " + aLine,
	placemark("<name>t</name><gx:Track><gx:coord>1 2 0</gx:coord><gx:coord/><gx:coord>3 4 0</gx:coord></gx:Track>"): "t " + aLine,

	"<kml><NetworkLink/></kml>": "f has no lines; it links to other files, which are not fetched",
	zipped("a.shp", "x"):        "f cannot be read: it holds a shapefile...",
}

func TestRoutesFromXML(t *testing.T) { xmlRoutes.check(t, routes) }

const (
	shapes    = "shape_id,shape_pt_lat,shape_pt_lon,shape_pt_sequence\ns,4,3,10\nt,6,5,1\ns,2,1,9\nt,8,7,2\n"
	trips     = "\ufeffroute_id,trip_id,shape_id\nA,1,s\nA,2,s\nA,3,t\nB,4,\nB,5,\n"
	stops     = "stop_id,stop_lat,stop_lon,location_type\nx,2,1,\ny,4,3,0\ndoor,,,3\n"
	stopTimes = "trip_id,stop_id,stop_sequence\n4,y,10\n4,x,2\n5,x,1\n5,y,2\n"
)

func TestRoutesFromGTFS(t *testing.T) {
	const routeA = "A [[{2 1} {4 3}] [{6 5} {8 7}]]|"
	cases{
		zipped("feed/shapes.txt", shapes, "feed/Trips.txt", trips):                                        routeA + `passed over, being empty: route "B"`,
		zipped("shapes.txt", shapes, "trips.txt", trips, "stops.txt", stops, "stop_times.txt", stopTimes): routeA + "B " + aLine + "|drawn straight from stop to stop...",
		zipped("shapes.txt", "", "trips.txt", trips, "stops.txt", stops, "stop_times.txt", stopTimes):     "B " + aLine + "|drawn straight from stop to stop...",

		zipped("shapes.txt", shapes): "s " + aLine + "|t [[{6 5} {8 7}]]|taken as a route...",
		zipped("shapes.txt", "shape_id,shape_pt_lat,shape_pt_lon,shape_pt_sequence\ns,4.0,3,\"1,000\"\ns,2.0,1,999"): "s " + aLine + "|taken as a route...",
		zipped("trips.txt", trips):                           "f has no lines: a GTFS feed needs shapes.txt, or else...",
		zipped("shapes.txt", shapes+"s,north,1,1\n"):         `f/shapes.txt:6: latitude "north" is not a number`,
		zipped("a/shapes.txt", shapes, "b/trips.txt", trips): `f has GTFS feeds in both "a" and "b"; give one`,
		shapes: "f is one file of a GTFS feed; give its folder or zip",
	}.check(t, routes)
}

func TestExpansionIsBounded(t *testing.T) {
	huge := line + strings.Repeat(" ", 17<<20)
	cases{
		zipped("doc.kml", huge): "f/doc.kml: unpacked, the zip is over the limit of 16 MiB",
		gzipped(huge):           "f, unpacked, is over the limit of 16 MiB",
	}.check(t, routes)
}

func TestVariantsOfARouteFitTogether(t *testing.T) {
	trunk := make([]fleet.Point, 2000)
	for i := range trunk {
		trunk[i].Lon = float64(i) / 1000
	}
	rule := fleet.RouteRule{Corridor: 10}
	for i := range 100 {
		rule.Lines = append(rule.Lines, append(trunk[:2000:2000], fleet.Point{Lat: float64(i) / 1000, Lon: 2}))
	}
	if fit, err := files.Fit(rule); err != nil || fit.Points() != 2001+99*2 {
		t.Errorf("got %d points, error %v", fit.Points(), err)
	}
}
