package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/apps/geofence/internal/servetest"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testservers/mosquitto"
)

func TestOwnTracksOverMQTTLosesAndRepeatsNoFixWhateverDies(t *testing.T) {
	needProc(t)
	launchtest.Need(t, mosquitto.Find())
	const firstSecond, fixesEachRound = 1_700_000_000, 50
	dir := t.TempDir()
	group, ctx := launchtest.NewGroup(t)
	broker, err := mosquitto.Start(ctx, group, dir, "allow_anonymous true")
	if err != nil {
		t.Fatal(err)
	}
	s := servetest.Start(t, "--register", "--mqtt", "mqtt://"+broker.Address)
	insist(t, "PUT", s.Console+"/api/zones/yard", `{"geometry":{"type":"Point","coordinates":[5,50]},"radius_m":100}`)
	await(t, "the subscription", func() bool { return strings.Contains(s.Log(), "subscribed to devices") })

	// Each phone goes in and out of the zone, and sends every fix twice, retained as OwnTracks does.
	phones, sent := []string{"ann/phone", "bob/phone"}, 0
	drive := func() {
		lines := []string{`{"_type":"lwt","tst":1}`, "not JSON"}
		for range fixesEachRound {
			fix := fmt.Sprintf(`{"_type":"location","lat":%d,"lon":5,"tst":%d}`, 50+sent%2, firstSecond+sent)
			lines, sent = append(lines, fix, fix), sent+1
		}
		for _, phone := range phones {
			if err := broker.Publish(ctx, "owntracks/"+phone, lines, "--retain"); err != nil {
				t.Fatal(err)
			}
		}
	}
	drive()
	killPrimary(t, s, "processor")
	drive()
	s.Kill()
	drive()
	if err := broker.Restart(ctx); err != nil {
		t.Fatal(err)
	}
	await(t, "the nodes' end", func() bool {
		return len(nodesOf(s, "master"))+len(nodesOf(s, "processor"))+len(nodesOf(s, "receiver")) == 0
	})
	s.Restart()
	await(t, "the alerts", func() bool { return len(history(t, s)) >= sent*len(phones) })
	if err := broker.Restart(ctx); err != nil {
		t.Fatal(err)
	}
	drive()
	await(t, "the alerts", func() bool { return len(history(t, s)) >= sent*len(phones) })

	seen := map[string]int{}
	for _, alert := range history(t, s) {
		i := seen[alert.Vehicle]
		if seen[alert.Vehicle]++; alert.Time.Unix() != int64(firstSecond+i) || alert.Event != []string{"entered", "exited"}[i%2] {
			t.Fatalf("a vehicle's alert %d is %+v", i+1, alert)
		}
	}
	if vehicles := string(insist(t, "GET", s.Console+"/api/vehicles", "")); strings.Count(vehicles, fmt.Sprintf(`"fixes":%d,`, sent)) != len(phones) {
		t.Errorf("want %d fixes each, got %s", sent, vehicles)
	}
	if !strings.Contains(s.Log(), "not OwnTracks' JSON") {
		t.Error("the bad payload was not logged")
	}
}

// A session that began after the first fix would miss it.
func TestShardsOverMQTTMissNoFix(t *testing.T) {
	launchtest.Need(t, mosquitto.Find())
	program := launchtest.Build(t, ".")
	group, ctx := launchtest.NewGroup(t)
	broker, err := mosquitto.Start(ctx, group, t.TempDir(), "allow_anonymous true")
	if err != nil {
		t.Fatal(err)
	}
	inFolderOf(t, map[string]string{"line.geojson": equator, "fixes.csv": "vehicle,time,lat,lon\nbus,1970-01-01T00:01:00Z,1,0.05\n"})
	checkReplayed(t, program, "--positions fixes.csv --routes line.geojson --confirm 1 --shards 2 --fabric mqtt://"+broker.Address, "bus,01,left_route,line")
}
