package compat

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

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

// await repeats a request, which must be safe to repeat, until it succeeds with some text in its answer.
func (g geofence) await(method, url, body string, wanted ...string) {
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
		answer, err := io.ReadAll(response.Body)
		for _, want := range append(wanted, "") {
			if response.StatusCode >= http.StatusMultipleChoices || !strings.Contains(strings.Join(strings.Fields(string(answer)), ""), want) {
				return fmt.Errorf("got %s, %s; want %s", response.Status, answer, want)
			}
		}
		return err
	}))
}

func makeGeofence(t *testing.T, dir string) {
	g := serveGeofence(t, dir)
	g.await("PUT", g.api+"routes/harbour", `{"corridor_m":150,"geometry":{"type":"LineString","coordinates":[[-0.12,51.5],[-0.08,51.51]]}}`)
	g.await("PUT", g.api+"zones/depot", `{"radius_m":200,"geometry":{"type":"Point","coordinates":[-0.12,51.5]}}`)
	g.await("PUT", g.api+"vehicles/bus-7", `{"route":"harbour","speed_limit_kmh":80}`)
	g.await("GET", g.devices+"?id=bus-7&lat=51.51&lon=-0.08&timestamp=1700000000", "")
	g.await("GET", g.devices+"?id=bus-7&lat=51.5&lon=-0.12&timestamp=1700000600", "")
	g.await("GET", g.api+"alerts", "", `"entered"`)
	must(t, g.Stop())
}

// Alerts are dropped with age, so the test asks for their count, and for one that needs the old state.
func TestGeofenceServesAnOldFolder(t *testing.T) {
	releases(t, func(t *testing.T, dir string) {
		g := serveGeofence(t, dir)
		g.await("GET", g.api+"routes/harbour", "", `"corridor_m":150`, `[[-0.12,51.5],[-0.08,51.51]]`)
		g.await("GET", g.api+"zones/depot", "", `"radius_m":200`)
		g.await("GET", g.api+"vehicles/bus-7", "", `"route":"harbour"`, `"speed_limit_kmh":80`, `"fixes":2`, `"depot"`, `"lat":51.5`)
		g.await("GET", g.api+"status", "", `"alerts":1`)
		g.await("GET", g.devices+"?id=bus-7&lat=51.51&lon=-0.08", "")
		g.await("GET", g.api+"alerts?event=exited", "", `"depot"`)
		must(t, g.Stop())
	})
}
