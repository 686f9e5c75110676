package dashboard_test

import (
	"context"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/apps/geofence/internal/dashboard"
	"github.com/tandem-platform/tandem/apps/geofence/internal/servetest"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/runtime/web"
)

// reserve returns a group for the test's processes, and a free address.
func reserve(t *testing.T, log io.Writer) (*launch.Group, string) {
	t.Helper()
	group, _ := launch.NewGroup(context.WithoutCancel(t.Context()), log)
	t.Cleanup(group.Close)
	addresses, err := group.Addresses(1)
	if err != nil {
		t.Fatal(err)
	}
	return group, addresses[0]
}

func TestTheDemoSurvivesItsButton(t *testing.T) {
	browser := startChromium(t)
	group, address := reserve(t, t.Output())
	program := launchtest.Build(t, "github.com/tandem-platform/tandem/apps/geofence")
	demo, err := group.Start("demo", nil, program, "demo", "--ui", "--http", address, "--vehicles=3000", "--routes=30", "--zones=100", "--rate=3000")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := demo.Stop(); err != nil { // it fails if its last audit does
			t.Error(err)
		}
	})
	eventually(t, func() error { return reach(t.Context(), "http://"+address) })

	p := openTab(browser, t, "http://"+address, "")
	p.see("#totals", "3,000 vehicles 30 routes 100 zones")
	p.see("#feed", "Left route")
	p.see("#pairs-summary", "Every pair is in sync")
	meddle(p, "http://"+address+"/api/")
	swapped := map[string]string{"A Primary B Backup": "A Backup B Primary", "A Backup B Primary": "A Primary B Backup"}
	for kills := 1; kills <= 2; kills++ {
		before := p.text("[data-pair=processor] dd")
		p.click("#kill[aria-disabled=false]", "")
		p.see("#audit-story", fmt.Sprint(kills, " kill"))
		eventually(t, func() error {
			seen := p.text("#audit-story, [data-pair=processor]") // both at one moment
			if !strings.Contains(seen, "is back") {
				return fmt.Errorf("the page says %q", seen)
			}
			wantParts(t, seen, "Processor "+swapped[before])
			return nil
		})
	}
	p.find("#throughput text", "failover")

	atKill := auditOf(t, address)
	eventually(t, func() error {
		if now := auditOf(t, address); now.Acked <= atKill.Sent || now.AlertsReceived <= atKill.AlertsExpected {
			return fmt.Errorf("the audit has gone from %+v only to %+v", atKill, now)
		}
		return nil
	})
	sent := p.text("#audit-sent")
	eventually(t, func() error {
		if p.text("#audit-sent") == sent {
			return fmt.Errorf("the page has stopped at %s fixes", sent)
		}
		return nil
	})
	p.see("#audit", "Lost 0 Duplicated 0")
}

// meddle tries the changes that would make the audit wrong, and some that would not.
func meddle(p *tab, api string) {
	p.allowedErrors = []string{"status of 422"}
	p.click("#tab-vehicles", "")
	p.click("#vehicles li button", "bus-0")
	p.click("#card button", "Remove")
	p.click("dialog button", "Remove")
	p.see("dialog .problem", `audit depends on the vehicle "bus-0"`)
	p.click("dialog button", "Cancel")
	for _, change := range []struct {
		method, path, body string
		want               int
	}{
		{"PATCH", "vehicles/bus-0", `{"route": "route-1"}`, http.StatusUnprocessableEntity},
		{"DELETE", "assignments/bus-0", "", http.StatusUnprocessableEntity},
		{"PATCH", "routes/route-0", `{"corridor_m": 1}`, http.StatusUnprocessableEntity},
		{"PATCH", "settings", `{"margin_m": 900}`, http.StatusUnprocessableEntity},
		{"POST", "vehicles/import", "vehicle,route\nbus-0,route-1", http.StatusUnprocessableEntity},
		{"PATCH", "vehicles/bus-0", `{"silence": "1h"}`, http.StatusOK},
		{"POST", "vehicles/import", "vehicle,route\nmine,route-1", http.StatusOK},
		{"DELETE", "vehicles/mine", "", http.StatusNoContent},
	} {
		request(p.t, change.method, api+change.path, change.body, change.want)
	}
}

func reach(ctx context.Context, url string) error {
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func auditOf(t *testing.T, address string) dashboard.Audit {
	t.Helper()
	var status struct{ Audit dashboard.Audit }
	if err := json.Unmarshal([]byte(get(t, "http://"+address+"/live/status")), &status); err != nil {
		t.Fatal(err)
	}
	return status.Audit
}

func TestAServerWithTiles(t *testing.T) {
	browser, land := startChromium(t), color.RGBA{0xcc, 0xdd, 0xaa, 0xff}
	tiles := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = png.Encode(w, image.NewPaletted(image.Rect(0, 0, 256, 256), color.Palette{land})) // the page may have moved on
	}))
	defer tiles.Close()
	_, address := reserve(t, io.Discard)
	s := servetest.Start(t, "--http", address, "--tiles", tiles.URL+"/{z}/{x}/{y}.png")
	add(t, s, "vehicle", "bus", "")

	t.Run("under a prefix, for a reader", func(t *testing.T) {
		proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
		proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {} // the tab has closed
		front := httptest.NewServer(http.StripPrefix("/fleet", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodGet {
				web.WriteJSON(w, http.StatusForbidden, map[string]string{"error": "the token lacks the admin scope"})
				return
			}
			proxy.ServeHTTP(w, r)
		})))
		t.Cleanup(front.Close)
		p := openTab(browser, t, front.URL+"/fleet", "")
		p.allowedURLs, p.allowedErrors = append(p.allowedURLs, tiles.URL), []string{"403"}
		p.seeColour(p.find("#map", ""), land)
		p.click("#draw-circle", "")
		p.clickAt(p.find("#map", ""))
		p.fill("[name=id]", "Yard\t50\r")
		p.see("#card .problem", "You are not allowed to make changes: the token lacks the admin scope.")
	})

	t.Run("is lost and found", func(t *testing.T) {
		p := openTab(browser, t, s.Console, "#15/10/10")
		p.allowedURLs, p.allowedErrors = append(p.allowedURLs, tiles.URL), []string{"net::ERR_", "503"}
		middle := p.find("#map", "")
		s.Stop()
		p.see("#trouble", "The server cannot be reached.")
		s.Restart()
		report(t, s, "bus", 0, 10, 10)
		p.seeColour(middle, normal)
		if trouble := p.text("#trouble"); trouble != "" {
			t.Errorf("it still says %q", trouble)
		}
	})
}
