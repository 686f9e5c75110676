package compat

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
)

// geofence is a running "geofence serve".
type geofence struct {
	*launch.Process
	t            *testing.T
	ctx          context.Context
	api, devices string
}

func serveGeofence(t *testing.T, dir string) geofence {
	program := launchtest.Build(t, "github.com/tandem-platform/tandem/apps/geofence")
	group, ctx := launchtest.NewGroup(t)
	addresses, err := group.Addresses(2)
	must(t, err)
	process, err := group.Start("geofence", nil, program, "serve", "--data", filepath.Join(dir, "geofence"), "--http", addresses[0], "--devices", addresses[1])
	must(t, err)
	return geofence{process, t, ctx, "http://" + addresses[0] + "/api/", "http://" + addresses[1] + "/"}
}

// await repeats a request, which must be safe to repeat, until it succeeds with some text in its answer. It returns the answer.
func (g geofence) await(method, url, body string, wanted ...string) (answer []byte) {
	g.t.Helper()
	must(g.t, launch.Await(g.ctx, url, func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
		if err != nil {
			return err
		}
		response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		answer, err = io.ReadAll(response.Body)
		for _, want := range append(wanted, "") {
			if response.StatusCode >= http.StatusMultipleChoices || !strings.Contains(strings.Join(strings.Fields(string(answer)), ""), want) {
				return fmt.Errorf("got %s, %s; want %s", response.Status, answer, want)
			}
		}
		return err
	}))
	return answer
}

func makeGeofence(t *testing.T, dir string) {
	g := serveGeofence(t, dir)
	g.await("PUT", g.api+"routes/harbour", `{"corridor_m":150,"geometry":{"type":"LineString","coordinates":[[-0.12,51.5],[-0.08,51.51]]}}`)
	g.await("PUT", g.api+"zones/depot", `{"radius_m":200,"geometry":{"type":"Point","coordinates":[-0.12,51.5]}}`)
	g.await("PUT", g.api+"vehicles/bus-7", `{"route":"harbour","speed_limit_kmh":80}`)
	g.await("GET", g.devices+"?id=bus-7&lat=51.51&lon=-0.08&timestamp=1700000000", "")
	g.await("GET", g.devices+"?id=bus-7&lat=51.5&lon=-0.12&timestamp=1700000600", "")
	g.await("GET", g.api+"alerts", "", `"entered"`)

	// Ten years is the longest that tracks can be kept, and so the life of this part of the fixture.
	g.await("PATCH", g.api+"settings", `{"keep_tracks_for":"3650d"}`)
	g.await("PUT", g.api+"vehicles/van-1", `{}`)
	for i := range trackFixes {
		fix := trackFix(i)
		g.await("GET", fmt.Sprintf("%s?id=van-1&lat=%v&lon=%v&timestamp=%d&speed=%v&speed_unit=kmh&accuracy=%v",
			g.devices, fix.Lat, fix.Lon, fix.Time.Unix(), fix.Speed, fix.Accuracy), "")
	}
	g.checkTrack()
	must(t, g.Stop())
}

// trackFixes fill enough chunks that one has children, and leave some fixes in the processor.
const trackFixes = 100

type fix struct {
	Time     time.Time `json:"time"`
	Lat      float64   `json:"lat"`
	Lon      float64   `json:"lon"`
	Speed    float64   `json:"speed_kmh"`
	Accuracy float64   `json:"accuracy_m"`
}

func trackFix(i int) fix {
	return fix{Time: time.Unix(1700000000+int64(i)*30, 0).UTC(), Lat: float64(48000+i) / 1000, Lon: float64(2000-i) / 1000, Speed: 18, Accuracy: 5}
}

func (g geofence) checkTrack() {
	g.t.Helper()
	var track struct {
		Fixes []fix `json:"fixes"`
	}
	must(g.t, json.Unmarshal(g.await("GET", g.api+"vehicles/van-1/track", ""), &track))
	if len(track.Fixes) != trackFixes {
		g.t.Fatalf("the track has %d fixes, want %d", len(track.Fixes), trackFixes)
	}
	for i, got := range track.Fixes {
		if got != trackFix(i) {
			g.t.Errorf("fix %d is %+v, want %+v", i, got, trackFix(i))
		}
	}
}

// Alerts are dropped with age, so the test asks for their count, and for one that needs the old state.
func TestGeofenceServesAnOldFolder(t *testing.T) {
	releases(t, func(t *testing.T, dir string) {
		_, err := os.Stat(filepath.Join(dir, "geofence", "recorder-a"))
		hasTracks := err == nil
		g := serveGeofence(t, dir)
		if hasTracks {
			g.checkTrack()
		}
		g.await("GET", g.api+"routes/harbour", "", `"corridor_m":150`, `[[-0.12,51.5],[-0.08,51.51]]`)
		g.await("GET", g.api+"zones/depot", "", `"radius_m":200`)
		g.await("GET", g.api+"vehicles/bus-7", "", `"route":"harbour"`, `"speed_limit_kmh":80`, `"fixes":2`, `"depot"`, `"lat":51.5`)
		g.await("GET", g.api+"status", "", `"alerts":1`)
		g.await("GET", g.devices+"?id=bus-7&lat=51.51&lon=-0.08", "")
		g.await("GET", g.api+"alerts?event=exited", "", `"depot"`)
		must(t, g.Stop())
	})
}
