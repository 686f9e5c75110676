package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
)

// byVehicle keeps each vehicle's rows in their order, which is the only one promised.
func byVehicle(csv string) []string {
	rows := strings.Fields(csv)
	slices.SortStableFunc(rows, func(a, b string) int { return strings.Compare(strings.Split(a, ",")[0], strings.Split(b, ",")[0]) })
	return rows
}

func TestReplay(t *testing.T) {
	program := launchtest.Build(t, ".")
	for name, test := range map[string]func(*testing.T, string){
		"Austin": testAustin, "bad rows": testBadRows, "zones": testReplayOfZones, "who follows which route": testRouting, "Ctrl-C": testReplayInterrupted,
		"a large file": testLargeFile,
	} {
		t.Run(name, func(t *testing.T) { test(t, program) })
	}
}

func testAustin(t *testing.T, program string) {
	const data = "../../../shared/data/fleet-austin/"
	want, err := os.ReadFile(data + "expected-alerts.csv")
	launchtest.Need(t, err)
	for flags, wantLog := range map[string]string{
		"gtfs":                          "",
		"routes.geojson --kill-primary": "killing processor-a",
		"routes.geojson --kill-primary --shards 4":               "killing processor-3-a",
		"routes.geojson --kill-primary --shards 4 --fabric nats": "killing processor-3-a",
		"routes.geojson --shards 2 --reshard 3":                  "resharded from 2 to 3",
		"routes.geojson --shards 2 --reshard 3 --fabric nats":    "resharded from 2 to 3",
	} {
		got, log := run(t, program, strings.Fields("replay --positions "+data+"positions.csv --corridor 40 --confirm 1 --routes "+data+flags)...)
		if !slices.Equal(byVehicle(got), byVehicle(string(want))) || !strings.Contains(log, wantLog) {
			t.Errorf("with %s, got:\n%s%s", flags, got, log)
		}
	}
}

func inFolderOf(t *testing.T, contents map[string]string) {
	t.Chdir(t.TempDir())
	for name, content := range contents {
		if err := os.WriteFile(name, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

// checkReplayed wants alerts in the first hour of 1970, each as vehicle,minute,event,place, and some text on stderr.
func checkReplayed(t *testing.T, program, flags, wantAlerts string, wantLog ...string) {
	t.Helper()
	got, log := run(t, program, strings.Fields("replay "+flags)...)
	got = strings.NewReplacer("vehicle,time,event,place\n", "", "1970-01-01T00:", "", ":00Z", "", "\n", " ").Replace(got)
	if strings.TrimSpace(got) != wantAlerts || slices.ContainsFunc(wantLog, func(text string) bool { return !strings.Contains(log, text) }) {
		t.Errorf("%s:\ngot  %s\nwant %s\n%s", flags, got, wantAlerts, log)
	}
}

const equator = `{"type":"LineString","coordinates":[[0,0],[0.1,0]]}`

func testBadRows(t *testing.T, program string) {
	inFolderOf(t, map[string]string{
		"line.geojson": equator,
		"p.csv": "vehicle,time,lat,lon,accuracy\n=bus,120,0,0.05,\n=bus,soon,1,0.05,\n=bus,60,1,0.05,\n" +
			"=bus,120,0,0.05,\n=bus,130,0,0,\n=bus,131,,,\n=bus,140,1,1,60\n=bus,2999-01-01T00:00:00Z,1,1,\n=bus,,1,1,\n",
	})
	checkReplayed(t, program, "--routes line.geojson --positions p.csv --max-accuracy 50 --data kept", "'=bus,01,left_route,line '=bus,02,returned,line",
		`p.csv:3: "soon" is not a time`, `fixes: 2; vehicles: 1; routes: 1; zones: 0; alerts: 2; skipped: 7
          2  no fix
          1  a repeat of another fix of the vehicle
          1  an unreadable time
          1  dated in the future
          1  less accurate than --max-accuracy
          1  no time
`)
	if _, err := os.Stat("kept/processor-a/journal"); err != nil {
		t.Error(err)
	}
}

// The system starts while such a file is still being read.
func testLargeFile(t *testing.T, program string) {
	var rows strings.Builder
	rows.WriteString("vehicle,time,lat,lon\n")
	for i := range 110_000 {
		fmt.Fprintf(&rows, "van-%d,%d,0,0.05\n", i%1000, 1+i/1000)
	}
	inFolderOf(t, map[string]string{"line.geojson": equator, "good.csv": rows.String() + "van-7,120,1,0.05\n", "bad.csv": rows.String() + "3.5E+14,120,1,0.05\n"})
	checkReplayed(t, program, "--routes line.geojson --positions good.csv", "van-7,02,left_route,line", "fixes: 110,001;")

	temporary := t.TempDir()
	command := exec.CommandContext(t.Context(), program, "replay", "--routes", "line.geojson", "--positions", "bad.csv")
	command.Env = append(os.Environ(), "TMPDIR="+temporary)
	said, err := command.CombinedOutput()
	left, _ := os.ReadDir(temporary)
	if err == nil || !strings.Contains(string(said), "bad.csv:110002: ") || len(left) > 0 {
		t.Errorf("got error %v, with %v left behind:\n%s", err, left, said)
	}
}

func testReplayOfZones(t *testing.T, program string) {
	track := "<gpx><trk><name>van</name><trkseg>"
	for minute, lon := range []float64{0.99, 1.0001, 1.005, 1.005, 1.02, 1.04} {
		track += fmt.Sprintf(`<trkpt lat="1" lon="%v"><time>1970-01-01T00:0%d:00Z</time></trkpt>`, lon, minute+1)
	}
	inFolderOf(t, map[string]string{
		"van.gpx": track + "</trkseg></trk></gpx>",
		"z.kml": `<kml><Placemark><name>depot</name><Polygon><outerBoundaryIs><LinearRing>
			<coordinates>1,0.99 1.01,0.99 1.01,1.01 1,1.01</coordinates></LinearRing></outerBoundaryIs></Polygon></Placemark>
			<Placemark><name>gate</name><Point><coordinates>1.03,1</coordinates></Point></Placemark></kml>`,
	})
	const files = "--zones z.kml --positions van.gpx "
	checkReplayed(t, program, files+"--radius 50 --dwell 2m", "van,02,entered,depot van,04,dwelt,depot van,05,exited,depot van,06,crossed,gate")
	checkReplayed(t, program, files+"--radius 50 --margin 20 --max-gap 30s", "van,03,entered,depot van,05,exited,depot")
	checkReplayed(t, program, files+"--confirm 2 --speed-limit 90", "van,03,entered,depot van,06,exited,depot van,06,speeding,", "a point with no radius")
	checkReplayed(t, program, files+"--confirm 2 --speed-limit 66mph", "van,03,entered,depot van,06,exited,depot", "a point with no radius")
}

func testRouting(t *testing.T, program string) {
	const heading = "vehicle,time,lat,lon,route\n"
	named := func(id, line string) string { return `{"type":"Feature","id":"` + id + `","geometry":` + line + "}\n" }
	inFolderOf(t, map[string]string{
		"one.json":    named("07", equator),
		"two.json":    named("07", equator) + named("8", `{"type":"LineString","coordinates":[[0,1],[0.1,1]]}`),
		"some.csv":    heading + "a,60,1,0.05,7\nb,120,1,0.05,9\nc,180,1,0.05,\n",
		"others.csv":  heading + "a,60,1,0.05,9\n",
		"unnamed.csv": heading + "a,60,0,0.05,\na,120,1,0.05,\na,180,2,0.05,\n",
	})
	checkReplayed(t, program, "--routes one.json --positions some.csv", "a,01,left_route,07 c,03,left_route,07", `except while its rows name another, such as ["9"]`)
	checkReplayed(t, program, "--routes one.json --positions others.csv", "a,01,left_route,07", "disregarded")
	checkReplayed(t, program, "--routes two.json --positions some.csv", "a,01,left_route,07", "two.json lacks some of the routes")
	checkReplayed(t, program, "--routes two.json --positions unnamed.csv", "a,03,left_route,two", "follows them all")
	log, err := exec.CommandContext(t.Context(), program, "replay", "--routes", "two.json", "--positions", "others.csv").CombinedOutput()
	if err == nil || !strings.Contains(string(log), "no row of others.csv names a route of two.json") {
		t.Errorf("got %s, error %v", log, err)
	}
}

// testReplayInterrupted stops a replay that has sorted some of stdin onto disk, and is waiting for more.
func testReplayInterrupted(t *testing.T, program string) {
	if runtime.GOOS == "windows" {
		t.Skip("one process cannot interrupt another")
	}
	temporary := t.TempDir()
	command := exec.CommandContext(t.Context(), program, "replay", "--positions", "-")
	command.Env = append(os.Environ(), "TMPDIR="+temporary)
	stdin, _ := command.StdinPipe()
	stderr, _ := command.StderrPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	_, err := io.WriteString(stdin, "vehicle,time,lat,lon\n"+strings.Repeat("a,2024-01-01T00:00:00Z,1,2\n", 300_000)+"a,last,1,2\n")
	log := bufio.NewScanner(stderr)
	for err == nil && !strings.Contains(log.Text(), `stdin:300002: "last"`) {
		if !log.Scan() {
			err = io.ErrUnexpectedEOF
		}
	}
	if err != nil || command.Process.Signal(os.Interrupt) != nil {
		t.Fatal("it ended early:", err)
	}
	err = command.Wait()
	if left, _ := os.ReadDir(temporary); command.ProcessState.ExitCode() != 130 || len(left) > 0 {
		t.Errorf("got %v, and it left %v", err, left)
	}
}
