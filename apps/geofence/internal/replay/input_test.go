package replay

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/progress"
	"github.com/tandem-platform/tandem/internal/testkit"
)

// In this feed, the route with the id 1 is known as 2, and the one with the id 2 as 1. The third is known as 7.
var folder = map[string]string{
	"routes.txt": "route_id,route_short_name\n1,2\n2,1\n3,7\n",
	"trips.txt":  "route_id,shape_id\n1,a\n2,a\n3,a\n3,\n",
	"shapes.txt": "shape_id,shape_pt_lat,shape_pt_lon,shape_pt_sequence\na,48,11,1\na,48,12,2\n",
	"zones.csv":  "Spot,N,E,Size\nnear,48,11,1\nswapped,11,48,1\nfar,-30,100,1\n",
}

// readInput returns the route of each fix, and then all that was said.
func readInput(t *testing.T, zones, positions string, choices ...string) string {
	dir := t.TempDir()
	for name, text := range folder {
		testkit.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
	t.Chdir(dir)
	options := Options{Positions: "-", Routes: ".", Zones: zones, Route: fleet.RouteRule{Corridor: 10}}
	for _, choice := range choices {
		testkit.Must(t, options.Columns.Set(choice))
	}
	var routes, said strings.Builder
	in := newInput(options, progress.New(&said))
	defer in.fixes.Close()
	if err := in.read(t.Context(), strings.NewReader(positions)); err != nil {
		return err.Error()
	}
	testkit.Must(t, in.eachFix(func(fix *fleet.Fix) error {
		routes.WriteString(fix.Route.String() + ";")
		return nil
	}))
	return routes.String() + said.String()
}

func onRoutes(heading string, routes ...string) string {
	text := "time,lat,lon," + heading
	for _, route := range routes {
		text += "\n1710403501,48,11," + route
	}
	return text
}

func TestRowsMayNameARouteByItsShortName(t *testing.T) {
	for _, c := range []struct{ positions, choice, want string }{
		{onRoutes("route_id", "2"), "", "2;"},
		{onRoutes("route_id", "2", "2", "", "1", "2"), "", "2;2;;1;2;"},
		{onRoutes("route_short_name", "2", "3"), "", "1;(no such route);"},
		{onRoutes("Line", "2", "7"), "", "1;3;"},
		{onRoutes("Route", "2", "3"), "", "2;3;"},
		{onRoutes("Route", "2"), "", `stdin: "Route" could have the routes' ids or their short names; give --column "route=Route" or --column "route_name=Route"`},
		{onRoutes("Route", "2"), "route=Route", "2;"},
		{onRoutes("Route", "2"), "route_name=Route", "1;"},
	} {
		if got := readInput(t, "", c.positions, strings.Fields(c.choice)...); !strings.HasPrefix(got, c.want) {
			t.Errorf("%q with %q: got %s", c.positions, c.choice, got)
		}
	}
}

func TestEachFileTakesItsOwnChoicesAndTellsOfItsDoubts(t *testing.T) {
	positions := onRoutes("route_id", "1")
	if got := readInput(t, "zones.csv", positions); !strings.Contains(got, "--column zones.lat=NAME --column zones.lon=NAME") {
		t.Errorf("got %s", got)
	}
	got := readInput(t, "zones.csv", positions, "zones.lat=N", "zones.lon=E", "radius=Size:km", "name=Spot")
	for _, want := range []string{
		`zones.csv: name is "Spot", lat is "N", lon is "E", radius is "Size" (km)`,
		`some trips have no shape, so a vehicle on one may seem to leave its route: route "3" (1 trip)`,
		"zones.csv: no fix came near a zone, but some would if its latitude and longitude were swapped: \"swapped\"\n",
		"zones.csv: no fix came near a zone: \"far\"\n",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}
