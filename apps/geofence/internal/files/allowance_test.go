package files

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/internal/testkit"
)

// many repeats a pattern, with each # in it replaced by a count.
func many(count int, pattern string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(strings.ReplaceAll(pattern, "#", fmt.Sprint(i)))
	}
	return text.String()
}

func zipOf(t *testing.T, members map[string]string) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for name, content := range members {
		w, err := archive.Create(name)
		testkit.Must(t, err)
		_, err = io.WriteString(w, content)
		testkit.Must(t, err)
	}
	testkit.Must(t, archive.Close())
	return packed.String()
}

// Each file is as dense as its format allows in one thing that takes memory.
func TestAllThatIsKeptOfAFileIsPaidForAsItIsRead(t *testing.T) {
	const n = 20_000
	const point, place = `{"type":"Point","coordinates":[1,1]}`, "<Point><coordinates>1,1</coordinates></Point>"
	const shapes, stops = "shape_id,shape_pt_lat,shape_pt_lon,shape_pt_sequence,other\n", "stop_id,stop_lat,stop_lon,other\n"
	padding := strings.Repeat("x", 4000)
	for name, c := range map[string]struct {
		want subject
		text string
	}{
		"GeoJSON line":       {forRoutes, `{"type":"LineString","coordinates":[` + many(n, "[1,1],") + "[1,1]]}"},
		"GeoJSON rings":      {forRoutes, `{"type":"Polygon","coordinates":[` + many(n, "[],") + "[[1,1]]]}"},
		"GeoJSON polygons":   {forRoutes, `{"type":"MultiPolygon","coordinates":[` + many(n, "[[[1,1]]],") + "[]]}"},
		"GeoJSON points":     {forZones, `{"type":"MultiPoint","coordinates":[` + many(n, "[1,1],") + "[1,1]]}"},
		"GeoJSON features":   {forZones, many(n, point)},
		"GeoJSON properties": {forZones, many(100, `{"geometry":`+point+`,"properties":{`+many(200, `"a#":1,`)+`"b":1}}`)},
		"GeoJSON times":      {forPositions, `{"geometry":` + point + `,"properties":{"times":[` + many(n, "#,") + "1]}}"},
		"KML line":           {forPositions, "<kml><Placemark><coordinates>" + many(n, "1,1,0,") + "</coordinates></Placemark></kml>"},
		"KML rings":          {forRoutes, "<kml><Placemark><Polygon>" + many(n, "<coordinates/>") + "<coordinates>1,1</coordinates></Polygon></Placemark></kml>"},
		"KML track":          {forPositions, "<kml><Placemark><Track>" + many(n, "<when>#</when><coord>1 1</coord>") + "</Track></Placemark></kml>"},
		"KML placemarks":     {forZones, "<kml>" + many(n, "<Placemark>"+place+"</Placemark>") + "</kml>"},
		"GPX segments":       {forRoutes, "<gpx><trk>" + many(n, `<trkseg><trkpt lat="1" lon="1"/></trkseg>`) + "</trk></gpx>"},
		"GPX properties":     {forZones, "<gpx>" + many(100, `<wpt lat="1" lon="1">`+many(200, "<a#>1</a#>")+"</wpt>") + "</gpx>"},
		"CSV columns":        {forZones, "lat,lon" + many(200, ",a#") + "\n" + many(100, "1,1"+many(200, ",")+"\n")},
		"CSV routes":         {forRoutes, "lat,lon,route\n" + many(n, "1,1,#\n")},
		"CSV turns":          {forRoutes, "lat,lon\n" + many(n, "1,1\n")},
		"GTFS shapes":        {forRoutes, zipOf(t, map[string]string{"shapes.txt": shapes + many(2000, "#,1,1,1,"+padding+"\n")})},
		"GTFS stops":         {forZones, zipOf(t, map[string]string{"stops.txt": stops + many(2000, "#,1,1,"+padding+"\n")})},
		"GTFS trips":         {forRoutes, zipOf(t, map[string]string{"shapes.txt": shapes + "s,1,1,1,\n", "trips.txt": "route_id,shape_id\n" + many(n, "#,s\n")})},
		"GTFS calls": {forRoutes, zipOf(t, map[string]string{
			"stops.txt": stops + many(n, "#,1.#,1,\n"), "trips.txt": "route_id,trip_id\nr,t\n", "stop_times.txt": "trip_id,stop_id,stop_sequence\n" + many(n, "t,#,#\n"),
		})},
	} {
		t.Run(name, func(t *testing.T) {
			source := FromBytes("f", []byte(c.text))
			before := int64(testkit.HeapBytes())
			d, err := readInto(source, c.want)
			testkit.Must(t, err)
			if kept := int64(testkit.HeapBytes()) - before; kept > d.spent {
				t.Errorf("%d bytes are kept, and %d were paid for", kept, d.spent)
			}
			source.allowance = d.spent / 2
			refused, err := readInto(source, c.want)
			testkit.ExpectError(t, err, "MiB of memory; split the file")
			if refused.spent > d.spent*6/10 {
				t.Errorf("with an allowance of %d bytes, it was refused only after %d", source.allowance, refused.spent)
			}
		})
	}
}

func allocatedBytes() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.TotalAlloc
}

func TestOneHugeThingIsRefusedWithinAFewTimesItsSize(t *testing.T) {
	const size = 12 << 20
	fill := func(piece string) string { return strings.Repeat(piece, size/len(piece)) }
	for name, c := range map[string]struct{ text, want string }{
		"GeoJSON polygon":    {`{"type":"Polygon","coordinates":[[` + fill("[1,1],") + "[1,1]]]}", "f: feature 1: ring 1: a zone's points are over the limit of 150000"},
		"GeoJSON features":   {`{"features":[` + fill("1,") + "1]}", "f: feature 1: not GeoJSON"},
		"GeoJSON number":     {`{"type":"Point","coordinates":[1,` + fill("1") + "]}", "is not a number"},
		"GeoJSON properties": {`{"type":"Point","properties":{` + many(size/12, `"#":1,`) + `"a":1}}`, "over the limit of 20000 properties"},
		"KML polygon":        {"<kml><Placemark><Polygon><coordinates>" + fill("1,1 ") + "</coordinates></Polygon></Placemark></kml>", "f:1: a zone's points are over the limit of 150000"},
		"XML attributes":     {`<gpx><wpt a=">"` + fill(" a") + "/></gpx>", "f:1: an element is over the limit of 5000 attributes"},
		"CSV row":            {"lat,lon\n\"\n" + many(12, `"`+strings.Repeat(",", size/13)+"\"\n"), "f:2: a quoted cell is not closed"},
		"zip directory":      {"PK\x03\x04" + fill("PK\x01\x02"+strings.Repeat("\x00", 42)), "f is over the limit of 100000 files"},
	} {
		source := FromBytes("f", []byte(c.text))
		before := allocatedBytes()
		_, _, err := ReadZones(source, fleet.ZoneRule{})
		testkit.ExpectError(t, err, c.want)
		// The libraries for XML and CSV make garbage as they read. For CSV that is of two lines, however large the file is.
		limit := cmp.Or(map[string]uint64{"KML polygon": 8 * size, "CSV row": 512 << 20}[name], 2*size)
		if allocated := allocatedBytes() - before; allocated > limit {
			t.Errorf("%s: %d MiB were allocated for a file of %d", name, allocated>>20, size>>20)
		}
	}
}

// readInto returns the document even if the file is refused.
func readInto(source Source, want subject) (*document, error) {
	d, _ := source.newDocument(want)
	return d, d.readSource(source)
}
