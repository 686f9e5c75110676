package commands

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/servetest"
)

// terminal runs the real program in a folder of its own.
type terminal struct {
	*testing.T
	server *servetest.Server
	dir    string
}

func TestCommands(t *testing.T) {
	server := servetest.Start(t)
	for _, test := range []struct {
		name string
		run  func(terminal)
	}{
		{"a day's work", testWork}, {"files", testFiles}, {"webhooks and settings", testSettings},
		{"mistakes", testMistakes}, {"TLS and a token", testSecurity}, {"following through a restart", testFollow},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(terminal{t, server, t.TempDir()}) })
	}
}

// command splits a line at spaces.
func (c terminal) command(ctx context.Context, line string) *exec.Cmd {
	command := exec.CommandContext(ctx, c.server.Program, strings.Split(line, " ")...)
	command.Dir, command.Env = c.dir, append(os.Environ(), "GEOFENCE_SERVER="+c.server.Console, "GEOFENCE_ROUTE=stray", "TZ=UTC")
	return command
}

// check returns the output, and looks for parts in it with its runs of spaces squeezed.
func (c terminal) check(line string, succeeds bool, parts []string) string {
	c.Helper()
	output, err := c.command(c.Context(), line).CombinedOutput()
	squeezed := strings.Join(strings.Fields(string(output)), " ")
	if (err == nil) != succeeds || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(squeezed, part) }) {
		c.Errorf("geofence %s: got error %v and\n%s\nwant %q", line, err, output, parts)
	}
	return string(output)
}

func (c terminal) run(line string, parts ...string) string {
	c.Helper()
	return c.check(line, true, parts)
}

func (c terminal) fail(line string, parts ...string) {
	c.Helper()
	c.check(line, false, parts)
}

func (c terminal) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c terminal) write(name, text string) {
	path := filepath.Join(c.dir, name)
	c.must(os.MkdirAll(filepath.Dir(path), 0o700))
	c.must(os.WriteFile(path, []byte(text), 0o600))
}

func (c terminal) fix(id string, minute int, lat, lon float64) {
	c.Helper()
	address := fmt.Sprintf("%s/?id=%s&lat=%v&lon=%v&timestamp=%d", c.server.Devices, url.QueryEscape(id), lat, lon, 1_700_000_000+60*minute)
	request, err := http.NewRequestWithContext(c.Context(), http.MethodGet, address, nil)
	c.must(err)
	response, err := http.DefaultClient.Do(request)
	c.must(err)
	if response.Body.Close(); response.StatusCode != http.StatusOK {
		c.Fatalf("%s: %s", address, response.Status)
	}
}

// follow starts a command, and returns a function that checks its next line.
func (c terminal) follow(line string) (expect func(part string)) {
	command := c.command(c.Context(), line)
	output, err := command.StdoutPipe()
	c.must(err)
	c.must(command.Start())
	c.Cleanup(func() { _ = command.Wait() }) // the test's context has killed it
	lines := bufio.NewScanner(output)
	return func(part string) {
		c.Helper()
		if !lines.Scan() || !strings.Contains(lines.Text(), part) {
			c.Fatalf("geofence %s: got %q, want %q", line, lines.Text(), part)
		}
	}
}

func testWork(c terminal) {
	c.run("vehicles", "There are no vehicles.")
	c.run("vehicle list --json", "[]")
	c.run("alerts", "There are no such alerts.")
	expect := c.follow("alerts --follow --format csv")
	expect("vehicle,time,event")

	c.run("route add coast --point -33,151 --point -33,151.1 --corridor 0.2km", "Added the route coast.")
	c.run("zone add depot --at -34,151 --radius 100 --dwell 1h")
	c.run("zone add park --point 5,5 --point 5,6 --point 6,6 --speed-limit 20mph")
	c.run("vehicle add bus ann/phone =2+2\u202e", "Added the vehicle bus.", "ann/phone", `=2+2\u202e`)
	c.run("assign bus ann/phone --route coast")
	c.run("assignments", "VEHICLE ROUTE ann/phone coast bus coast")
	c.run("routes list", "coast 200 m 1 1 line, 2 points")
	c.run("zones", "depot 1 1h - 100 m around -34.00000,151.00000", "park 1 - 32.18688 km/h 1 polygon")

	c.fix("bus", 0, -33.01, 151.05)
	expect("bus,2023-11-14T22:13:20Z,left_route,coast")
	c.run("vehicle show bus", "State off route", "Position -33.01000,151.05000")
	c.run("route change coast --corridor 5000", "Changed")
	c.fix("bus", 1, -33.01, 151.05)
	expect("returned,coast")
	c.run("unassign bus")
	c.run("zone change depot --at -35,151")
	c.fix("bus", 2, -35, 151)
	expect("entered,depot")
	c.run("zone remove depot")
	c.fix("bus", 3, -36, 151)
	c.fix("=2+2\u202e", 4, 5.2, 5.8)
	expect("'=2+2\u202e,2023-11-14T22:17:20Z,entered,park")

	c.run("alerts", "22:13:20 UTC bus left_route coast", `=2+2\u202e entered park`)
	c.run("alerts --limit 2 --format csv", "speed_kmh bus,2023-11-14T22:15:20Z,entered")
	if got := c.run("alerts --json --vehicle bus --event returned --event entered --since 2023-11-14 --until 1h", `"returned"`, `"entered"`); strings.Count(got, "\n") != 2 {
		c.Errorf("got %s", got)
	}
	c.run("vehicle change ann/phone --silence 10d")
	var vehicle api.Vehicle
	if err := json.Unmarshal([]byte(c.run("vehicle show ann/phone --json")), &vehicle); err != nil || *vehicle.Route != "coast" || vehicle.Silence.String() != "240h" {
		c.Errorf("got %+v, error %v", vehicle, err)
	}
	c.run("vehicle add ann/phone --replace --json", `"route":""`)
	c.run("vehicle remove ann/phone =2+2\u202e")
	c.run("status", "Vehicles 1 Routes 1 Zones 1 Alerts 4")
}

func testFiles(c terminal) {
	c.write("feed/shapes.txt", "shape_id,shape_pt_lat,shape_pt_lon,shape_pt_sequence\ns,1,1,1\ns,1,2,2\n")
	c.write("feed/trips.txt", "route_id,trip_id,shape_id\n7,t,s\n")
	c.write("feed/stops.txt", "stop_id,stop_lat,stop_lon\nquay,1,1\n")
	c.write("walk.gpx", `<gpx><trk><trkseg><trkpt lat="2" lon="2"/><trkpt lat="2" lon="3"/><trkpt lat="3" lon="3"/><trkpt lat="2" lon="2"/></trkseg></trk></gpx>`)
	c.write("fleet.csv", "Vehicle;Route\r\ntram;7\r\n")
	c.run("route import feed/ --corridor 75", "Imported 1 route: 7.")
	c.run("route show 7", "Corridor 75 m")
	c.run("zone import feed --radius 40 --dwell 5m", "quay")
	c.run("zone show quay", "Dwell 5m", "40 m around")
	c.run("vehicle import fleet.csv", "Imported 1 vehicle: tram.")
	c.run("route add walk --file walk.gpx")
	c.run("zone add field --file walk.gpx")
	for _, noun := range []string{"route", "zone"} {
		before := c.run(noun + " list --json")
		c.write("all.geojson", c.run(noun+" export"))
		c.fail(noun+" add one --file all.geojson", "geofence "+noun+" import")
		c.run(noun + " remove " + map[string]string{"route": "walk 7", "zone": "field quay"}[noun])
		c.run(noun + " import all.geojson")
		c.run(noun+" list --json", strings.TrimSpace(before))
	}
	c.fail("route import .", "not a GTFS feed")
	c.fail("route import absent.gpx", "absent.gpx")
	c.fail("route import fleet.csv", "fleet.csv")
}

func testSettings(c terminal) {
	c.write("secret", "hush\r\n")
	c.run("webhook add ops --url " + c.server.Console + "/hook?key=hush --event resumed --secret-file secret")
	c.run("webhooks", "/hook?xxxxx resumed yes 0 0 -")
	c.run("webhook change ops --event= --secret-file= --json", `"events":[],"signed":false`)
	c.run("webhook remove ops")
	c.run("settings --margin 5 --keep-for 30d", "max-accuracy 200 m margin 5 m", "keep-for 720h")
	c.run("settings --json", `"margin_m":5`)
}

func testMistakes(c terminal) {
	c.fail("vehicle lst", `did you mean "list"?`)
	c.fail("vehicle add", "ID is missing", "geofence vehicle add bus-7")
	c.fail("vehicle add bus lorry", "geofence vehicle change", "Added the vehicle lorry.")
	c.fail("vehicle add x --rout coast", "--route")
	c.fail("vehicle change bus", "what to change")
	c.fail("vehicle show ..", "cannot be an id")
	c.fail("vehicle remove nobody", `there is no vehicle "nobody"`)
	c.fail("assign bus", "--route is missing")
	c.fail("assign bus --route nowhere", "no route")
	c.fail("route add x --point 1,1", "at least twice")
	c.fail("zone add x --at 151,-33 --radius 5", "swapped")
	c.fail("zone add x --at 1,1", "--radius")
	c.fail("zone add x --at 1,1 --radius 1,500", "distance")
	c.fail("alerts --since whenever", "not a time")
	c.fail("alerts --event left --follow", "left_route")
	c.fail("alerts --format xml", "table, csv or json")
	c.fail("status --server "+c.server.Devices, "geofence API")
	c.run("status --server " + strings.TrimPrefix(c.server.Console, "http://127.0.0.1"))
}

func testFollow(c terminal) {
	front := newFront(c)
	front.Start()
	expect := c.follow("alerts -f --json --vehicle bus --limit 1 --server " + front.URL)
	expect(`"place":"depot"`)
	c.server.Stop()
	<-front.failures
	c.fail("status", "nothing answers", `"geofence serve"`)
	c.server.Restart()
	front.aim(c)
	c.fix("bus", 100, 5.2, 5.8)
	expect(`"event":"entered","place":"park"`)
}

func TestEveryHelpHasAnExample(t *testing.T) {
	for _, parent := range All("") {
		for _, command := range append(parent.Commands(), parent) {
			if !strings.Contains(command.Example, "geofence "+command.CommandPath()) {
				t.Errorf("%s has the examples %q", command.CommandPath(), command.Example)
			}
		}
	}
}
