package files_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/timetext"
)

const shared = "../../../../../shared/data/"

func readShared(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(shared + name)
	launchtest.Need(t, err)
	return string(data)
}

func readFixes(name, text string, options files.PositionOptions) (fixes []fleet.Fix, err error) {
	options.Skip = func(files.Reason, error) {}
	options.Take = func(fix *fleet.Fix) error {
		fix.At = fix.At.UTC()
		fixes = append(fixes, *fix)
		return nil
	}
	_, err = files.ReadPositions(name, strings.NewReader(text), options)
	return fixes, err
}

func TestFilesOfManyProducers(t *testing.T) {
	// The routes, their points, the zones with a default radius, and the fixes.
	want := map[string][4]int{
		"gpx/cerknicko-without-times.gpx":     {7, 296, 7, 5},
		"gpx/garmin_extensions.gpx":           {2, 7, 2, 2},
		"gpx/gpx-without-root-attributes.gpx": {0, 0, 0, 1},
		"gpx/iso8859-1encoded.gpx":            {0, 0, 8, 8},
		"gpx/linestring.kml":                  {2, 4, 0, 0},
		"gpx/multigeometry_sibling.kml":       {1, 74, 0, 0},
		"gpx/multitrackgpx.gpx":               {3, 117, 0, 117},
		"gpx/opencpn.gpx":                     {1, 16, 0, 16},
		"gpx/polygon.kml":                     {0, 0, 1, 0},
		"gpx/strava.gpx":                      {1, 3, 0, 3},
		"gpx/telit-he910.nmea":                {0, 0, 0, 187},
		"gpx/track-with-empty-segment.gpx":    {1, 9, 0, 9},
		"gpx/unicode_with_bom.gpx":            {0, 0, 1, 1},

		"geojson/brazil-states-crs.geojson":       {0, 0, 27, 0},
		"geojson/fiji-lon-below-minus180.geojson": {0, 0, 1, 0},
		"geojson/geodesic-wgs84.csv":              {},
		"geojson/geometrycollection-xyz.geojson":  {1, 2, 1, 0},
		"geojson/long-route.geojson":              {1, 4757, 0, 0},
		"geojson/multilinestring-xyz.geojson":     {1, 4, 0, 0},
		"geojson/multipoly-with-hole.geojson":     {0, 0, 1, 0},
		"geojson/multipolygon-xyz.geojson":        {0, 0, 1, 0},
		"geojson/ne-fiji.geojson":                 {0, 0, 1, 0},
		"geojson/point-in-polygon.json":           {},
		"geojson/point-to-line.json":              {},
		"geojson/polygon-holes-virginia.geojson":  {0, 0, 2, 0},
	}
	lacks := regexp.MustCompile(`no (lines|areas|times)|--column|no usable positions`)
	for name, counts := range want {
		text := readShared(t, name)
		routes, _, routesErr := files.ReadRoutes(files.FromBytes(name, []byte(text)), fleet.RouteRule{Corridor: 10})
		zones, _, zonesErr := files.ReadZones(files.FromBytes(name, []byte(text)), fleet.ZoneRule{Radius: 10})
		fixes, fixesErr := readFixes(name, text, files.PositionOptions{})
		got := [4]int{len(routes), 0, len(zones), len(fixes)}
		for _, route := range routes {
			got[1] += route.Rule.Points()
		}
		for i, err := range []error{routesErr, routesErr, zonesErr, fixesErr} {
			if message := fmt.Sprint(err); got[i] != counts[i] || got[i] == 0 && (!strings.HasPrefix(message, name) || !lacks.MatchString(message)) {
				t.Errorf("%s: got %v, want %v; error %v", name, got, counts, err)
			}
		}
	}
}

func TestAustinsRoutesAreAlikeInEachForm(t *testing.T) {
	shapes, trips := readShared(t, "fleet-austin/gtfs/shapes.txt"), readShared(t, "fleet-austin/gtfs/trips.txt")
	rows := strings.Split(strings.TrimSpace(shapes), "\n")
	slices.Reverse(rows[1:])
	archive := filepath.Join(t.TempDir(), "feed")
	if err := os.WriteFile(archive, []byte(zipped("gtfs/shapes.txt", strings.Join(rows, "\r\n"), "gtfs/trips.txt", trips)), 0o666); err != nil {
		t.Fatal(err)
	}
	var want []files.Route
	for _, path := range []string{shared + "fleet-austin/routes.geojson", shared + "fleet-austin/gtfs", shared + "fleet-austin", archive} {
		source, err := files.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		got, _, err := files.ReadRoutes(source, fleet.RouteRule{Corridor: 40})
		for i := range got { // the formats differ in these
			got[i].Rule.Straight, got[i].ShortName = false, ""
		}
		if want == nil {
			want = got
		}
		if len(got) != 7 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives other routes: %d, error %v", path, len(got), err)
		}
	}
}

func TestAustinsPositionsAreAlikeHoweverSaved(t *testing.T) {
	clean := readShared(t, "fleet-austin/positions.csv")
	want, err := readFixes("clean", clean, files.PositionOptions{})
	if err != nil || len(want) != 21_628 {
		t.Fatalf("got %d fixes, error %v", len(want), err)
	}
	_, body, _ := strings.Cut(clean, "\n")
	semicolons := strings.ReplaceAll(clean, ",", ";")
	retime := func(text string, spell func(time.Time) string) string {
		return regexp.MustCompile(`2016-\S{14}-06:00`).ReplaceAllStringFunc(text, func(cell string) string {
			at, _ := time.Parse(time.RFC3339, cell)
			return spell(at)
		})
	}
	as := func(layout string) func(time.Time) string {
		return func(at time.Time) string { return at.Format(layout) }
	}
	for way, text := range map[string]string{
		"BOM and CRLF":      "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16 with tabs":  utf16(strings.ReplaceAll(clean, ",", "\t")),
		"decimal commas":    "sep=;\n" + strings.ReplaceAll(semicolons, ".", ","),
		"all quoted":        `"` + strings.NewReplacer(",", `","`, "\n", "\"\n\"").Replace(strings.TrimSpace(clean)) + `"`,
		"titles, synonyms":  "Fleet report,,,\n,,,\nDevice,Date/Time,Speed,Route,Trip,Lat,Lng,Sign\n" + body + "\n,,,\n",
		"gzip":              gzipped(clean),
		"local times":       retime(clean, as(time.DateTime)),
		"American times":    retime(clean, as("1/2/2006 3:04:05 PM")),
		"German times":      retime(semicolons, as("02.01.2006 15:04:05")),
		"a column of dates": strings.Replace(retime(clean, as("2006-01-02,15:04:05")), "timestamp", "date,time", 1),
		"milliseconds":      retime(clean, func(at time.Time) string { return fmt.Sprint(at.UnixMilli()) }),
		"day numbers":       retime(clean, func(at time.Time) string { return fmt.Sprintf("%.5f", 25569+float64(at.Unix()-6*3600)/86400) }),
	} {
		options := files.PositionOptions{Zone: time.FixedZone("", -6*3600)}
		if way == "American times" {
			options.DateOrder = timetext.MonthFirst
		}
		if got, err := readFixes(way, text, options); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s gives other fixes: %d, error %v", way, len(got), err)
		}
	}
}
