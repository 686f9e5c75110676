package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/servetest"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testkit"
)

func TestTrackers(t *testing.T) {
	s := servetest.Start(t, "--register")
	t.Run("as they really behave", func(t *testing.T) { testTrackers(t, s) })
	t.Run("Austin with dead spots", func(t *testing.T) { testDeadSpots(t, s) })
}

// events returns each vehicle's, in the order in which they were raised.
func events(t *testing.T, s *servetest.Server) map[string][]string {
	byVehicle := map[string][]string{}
	for _, alert := range history(t, s) {
		byVehicle[alert.Vehicle] = append(byVehicle[alert.Vehicle], alert.Event)
	}
	return byVehicle
}

// awaitEvents waits for some vehicles' events to be as wanted, and reports those that never are.
func awaitEvents(t *testing.T, s *servetest.Server, want map[string][]string, isRight func(got, want []string) bool) {
	t.Helper()
	var wrong []string
	defer func() {
		if len(wrong) > 0 {
			t.Log(strings.Join(wrong, "\n"))
		}
	}()
	await(t, "the alerts", func() bool {
		wrong = nil
		got := events(t, s)
		for vehicle := range want {
			if !isRight(got[vehicle], want[vehicle]) {
				wrong = append(wrong, fmt.Sprint(vehicle, " has ", got[vehicle], ", and not ", want[vehicle]))
			}
		}
		return len(wrong) == 0
	})
}

func testTrackers(t *testing.T, s *servetest.Server) {
	insist(t, "PUT", s.Console+"/api/zones/depot", `{"geometry":{"type":"Point","coordinates":[11.52,48.1]},"radius_m":200,"dwell":"40m"}`)
	insist(t, "PUT", s.Console+"/api/vehicles/metres-a-second", `{"speed_limit_kmh":90}`)
	now := time.Now().Unix()
	fix := func(ago int64, lat, lon float64) string {
		return fmt.Sprintf("lat=%v&lon=%v&timestamp=%d", lat, lon, now-ago)
	}
	ping := func(ago, sentAgo int64, lon float64) string {
		return fmt.Sprintf(`{"_type":"location","lat":48.1,"lon":%v,"tst":%d,"created_at":%d}`, lon, now-ago, now-sentAgo)
	}
	const rollover, ahead = 1024 * 7 * 24 * 3600, 8 * 3600
	want := map[string][]string{}
	for vehicle, c := range map[string]struct {
		requests []string
		want     string
	}{
		"buffered":        {[]string{fix(3600, 48.11, 11.48), fix(0, 48.11, 11.56), fix(3000, 48.1, 11.52), fix(1200, 48.1, 11.52), fix(900, 48.11, 11.54)}, "entered exited"},
		"ahead":           {[]string{fix(120-ahead, 48.1, 11.48), fix(60-ahead, 48.1, 11.52), fix(-ahead, 48.1, 11.56)}, "ignored"},
		"pinging":         {[]string{ping(3600, 3600, 11.52), ping(3600, 2700, 11.52), ping(3600, 900, 11.52), ping(0, 0, 11.56)}, "entered dwelt exited"},
		"same-second":     {[]string{fix(20, 48.11, 11.5), fix(10, 48.11, 11.52), fix(10, 48.1, 11.52), fix(0, 48.11, 11.54)}, "entered exited"},
		"sleeping":        {[]string{fix(7200, 48.1, 11.52), fix(0, 48.1, 11.524)}, "entered dwelt exited"},
		"rolled-over":     {[]string{fix(120, 48.1, 11.48), fix(60+rollover, 48.1, 11.52), fix(rollover, 48.1, 11.56)}, "entered exited"},
		"metres-a-second": {[]string{fix(20, 48.2, 11.48) + "&speed=33.3", fix(10, 48.2, 11.4845) + "&speed=33.3", fix(0, 48.2, 11.489) + "&speed=33.3"}, "speeding"},
	} {
		for _, body := range c.requests {
			insist(t, "POST", s.Devices+"/?id="+vehicle, body)
		}
		want[vehicle] = strings.Fields(c.want)
	}
	awaitEvents(t, s, want, slices.Equal)
}

// bus is one of Austin's, with its first route.
type bus struct {
	route string
	fixes []string // as forms, oldest first
}

func readBuses(t *testing.T, path string) map[string]*bus {
	text, err := os.ReadFile(path)
	launchtest.Need(t, err)
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	testkit.Must(t, err)
	slices.SortStableFunc(rows[1:], func(a, b []string) int { return strings.Compare(a[1], b[1]) })
	buses := map[string]*bus{}
	for _, row := range rows[1:] {
		if buses[row[0]] == nil {
			buses[row[0]] = &bus{route: row[3]}
		}
		buses[row[0]].fixes = append(buses[row[0]].fixes, url.Values{"timestamp": {row[1]}, "lat": {row[5]}, "lon": {row[6]}}.Encode())
	}
	return buses
}

// withDeadSpots moves stretches to after a few later fixes, and sends a third of them twice.
func withDeadSpots(random *rand.Rand, fixes []string) (sent []string) {
	take := func(most int) []string {
		taken := fixes[:min(len(fixes), 1+random.IntN(most))]
		fixes = fixes[len(taken):]
		return taken
	}
	for len(fixes) > 0 {
		before, held, after := take(40), take(40), take(5)
		sent = slices.Concat(sent, before, after, slices.Repeat(held, 1+random.IntN(3)/2))
	}
	return sent
}

func trackOf(t *testing.T, s *servetest.Server, vehicle string) []api.Fix {
	var track struct{ Fixes []api.Fix }
	testkit.Must(t, json.Unmarshal(insist(t, "GET", s.Console+"/api/vehicles/"+vehicle+"/track", ""), &track))
	return track.Fixes
}

// Each bus reports under two names: in order, and with dead spots.
func testDeadSpots(t *testing.T, s *servetest.Server) {
	needProc(t)
	const data = "../../../shared/data/fleet-austin/"
	buses := readBuses(t, data+"positions.csv")
	routes, err := os.ReadFile(data + "routes.geojson")
	testkit.Must(t, err)
	insist(t, "POST", s.Console+"/api/routes/import?name=routes.geojson&corridor_m=40", string(routes))

	devices := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 2 * len(buses)}}
	defer devices.CloseIdleConnections()
	var driving sync.WaitGroup
	random := rand.New(rand.NewPCG(1, 2))
	senders := map[string][]string{}
	for _, id := range slices.Sorted(maps.Keys(buses)) {
		senders[id] = buses[id].fixes
		senders["late-"+id] = withDeadSpots(random, buses[id].fixes)
		insist(t, "PUT", s.Console+"/api/vehicles/"+id, fmt.Sprintf(`{"route":%q}`, buses[id].route))
		insist(t, "PUT", s.Console+"/api/vehicles/late-"+id, fmt.Sprintf(`{"route":%q}`, buses[id].route))
	}
	for vehicle, fixes := range senders {
		driving.Go(func() {
			for _, fix := range fixes {
				insistWith(t, devices, "POST", s.Devices+"/?id="+vehicle, fix)
			}
		})
	}
	await(t, "some alerts", func() bool { return len(history(t, s)) > 40 })
	killPrimary(t, s, "processor")
	killPrimary(t, s, "recorder")
	driving.Wait()

	isSame := func(a, b api.Fix) bool { return a.Time.Equal(b.Time) && a.Lat == b.Lat && a.Lon == b.Lon }
	for id, bus := range buses {
		sent := slices.DeleteFunc(slices.Compact(slices.Clone(bus.fixes)), func(fix string) bool { return strings.HasPrefix(fix, "lat=0.0&lon=0.0&") })
		if inOrder, late := trackOf(t, s, id), trackOf(t, s, "late-"+id); len(inOrder) != len(sent) || !slices.EqualFunc(inOrder, late, isSame) {
			t.Errorf("%s sent %d fixes; its tracks have %d and %d", id, len(sent), len(inOrder), len(late))
		}
	}
	var status api.Status
	testkit.Must(t, json.Unmarshal(insist(t, "GET", s.Console+"/api/status", ""), &status))
	await(t, "the receiver", func() bool { return uint64(len(history(t, s))) >= status.Alerts })
	want, inOrder := map[string][]string{}, events(t, s)
	for id := range buses {
		want["late-"+id] = inOrder[id]
	}
	awaitEvents(t, s, want, func(got, want []string) bool {
		return slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
	})
}
