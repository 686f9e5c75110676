package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/apps/launch/launchtest"
)

// byVehicle keeps each vehicle's rows in their order, which is the only one promised.
func byVehicle(csv string) []string {
	rows := strings.Fields(csv)
	slices.SortStableFunc(rows, func(a, b string) int { return strings.Compare(strings.Split(a, ",")[0], strings.Split(b, ",")[0]) })
	return rows
}

func TestReplay(t *testing.T) {
	program := launchtest.Build(t, ".")
	for name, test := range map[string]func(*testing.T, string){"Austin": testAustin, "bad rows": testBadRows} {
		t.Run(name, func(t *testing.T) { test(t, program) })
	}
}

func testAustin(t *testing.T, program string) {
	const data = "../../../shared/data/fleet-austin/"
	want, err := os.ReadFile(data + "expected-alerts.csv")
	launchtest.Need(t, err)
	for _, kill := range []bool{false, true} {
		got, log := run(t, program, "replay", "--routes", data+"routes.geojson", "--positions", data+"positions.csv", "--corridor", "40", "--confirm", "1", fmt.Sprint("--kill-primary=", kill))
		if !slices.Equal(byVehicle(got), byVehicle(string(want))) || strings.Contains(log, "killing processor") != kill {
			t.Errorf("got:\n%s%s", got, log)
		}
	}
}

func testBadRows(t *testing.T, program string) {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"line.geojson": `{"type":"LineString","coordinates":[[0,0],[0.1,0]]}`,
		"p.csv":        "vehicle,time,lat,lon\n=bus,120,0,0.05\n=bus,soon,1,0.05\n=bus,60,1,0.05\n",
	} {
		if err := os.WriteFile(name, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	got, log := run(t, program, "replay", "--routes", "line.geojson", "--positions", "p.csv", "--data", "kept")
	want := "vehicle,time,event,place\n'=bus,1970-01-01T00:01:00Z,left_route,line\n'=bus,1970-01-01T00:02:00Z,returned,line\n"
	if _, err := os.Stat("kept/processor-a/journal"); err != nil || got != want || !strings.Contains(log, `p.csv:3: "soon" is not a time`) || !strings.Contains(log, "rows skipped: 1") {
		t.Errorf("got:\n%s%s%v", got, log, err)
	}
}
