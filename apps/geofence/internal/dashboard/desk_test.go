package dashboard_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/tandem-platform/tandem/apps/geofence/internal/servetest"
)

// desk is the page on one size of screen. It is behind a proxy, which can alter the status as an outage would.
type desk struct {
	*tab
	server *servetest.Server
	size   screen
	alter  atomic.Pointer[func(status map[string]any)]
	track  atomic.Pointer[string] // a CSV file to give in place of any track
}

func sitDown(browser context.Context, t *testing.T, s *servetest.Server, size screen) *desk {
	t.Helper()
	d := &desk{server: s, size: size}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: strings.TrimPrefix(s.Console, "http://")})
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {} // the tab has closed
	proxy.ModifyResponse = d.alterStatus
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if track := d.track.Load(); track != nil && strings.HasSuffix(r.URL.Path, "/track.csv") {
			fmt.Fprint(w, *track)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	d.tab = size.open(browser, t, front.URL, "#15/10/20")
	return d
}

func (d *desk) alterStatus(response *http.Response) error {
	alter := d.alter.Load()
	if alter == nil || response.Request.URL.Path != "/live/status" {
		return nil
	}
	defer response.Body.Close()
	var status map[string]any
	if err := json.NewDecoder(response.Body).Decode(&status); err != nil {
		return err
	}
	(*alter)(status)
	body, err := json.Marshal(status)
	response.Body = io.NopCloser(bytes.NewReader(body))
	response.Header.Del("Content-Length")
	return err
}

// haveMishaps goes in order, in one tab, and stops at the first part that fails.
func (d *desk) haveMishaps() {
	t := d.t
	defer func() { d.t = t }()
	d.allowedErrors = []string{"status of 400", "status of 409"}
	d.prepareFleet()
	for _, part := range []struct {
		name string
		test func(*desk)
	}{
		{"the feed goes on", pageTheFeed},
		{"the filter and the export agree", filterTheFeed},
		{"an alert's place and track", followAnAlert},
		{"a long track goes on", readALongTrack},
		{"states", readStates},
		{"history is not deleted by a typo", shortenHistory},
		{"webhooks", manageWebhooks},
		{"two editors", editTogether},
		{"look-alike ids", addLookAlikes},
		{"drawing", reshapeZones},
		{"long edges", editLongEdges},
		{"importing", importAgain},
		{"pasted column choices", pasteColumnChoices},
		{"choosing columns", chooseColumns},
		{"a limit on silence", silenceParkedVans},
		{"outages", sufferOutages},
	} {
		passed := t.Run(part.name, func(t *testing.T) {
			d.t = t
			part.test(d)
			d.until("document.documentElement.scrollWidth <= innerWidth")
		})
		if !passed {
			return
		}
	}
}

// id returns a name that the other screen's run does not use.
func (d *desk) id(name string) string { return d.size.name + "-" + name }

// lon is the longitude of all that the run puts on the map.
func (d *desk) lon() float64 { return float64(d.size.height) / 10 }

func (d *desk) add(kind, name, fields string) {
	d.t.Helper()
	add(d.t, d.server, kind, d.id(name), fields)
}

// patch makes a change as somebody else would.
func (d *desk) patch(path, fields string) {
	d.t.Helper()
	request(d.t, http.MethodPatch, d.server.Console+"/api/"+path, "{"+fields+"}", http.StatusOK)
}

// has checks what the API says at this moment.
func (d *desk) has(path string, parts ...string) {
	d.t.Helper()
	wantParts(d.t, get(d.t, d.server.Console+"/api/"+path), parts...)
}

func (d *desk) lacks(path string) {
	d.t.Helper()
	request(d.t, http.MethodGet, d.server.Console+"/api/"+path, "", http.StatusNotFound)
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%.1000q lacks %q", text, part)
		}
	}
}

// choose opens a thing's card from its list.
func (d *desk) choose(kind, name string) {
	d.t.Helper()
	d.click("#tab-"+kind+"s", "")
	d.click("#"+kind+"s li button", d.id(name))
	d.see("#card-title", d.id(name))
}

// answer presses a button of the dialog that is on top.
func (d *desk) answer(label string) {
	d.t.Helper()
	d.click("dialog:last-of-type button", label)
}

func (d *desk) escape() {
	d.t.Helper()
	d.do(chromedp.KeyEvent(kb.Escape))
}

// prepareFleet adds all that the parts start from, so that they wait for the page to have it only once.
func (d *desk) prepareFleet() {
	circle := func(lat, radius float64) string {
		return fmt.Sprintf(`"geometry": {"type": "Point", "coordinates": [%v, %v]}, "radius_m": %v`, d.lon(), lat, radius)
	}
	d.add("route", "line", fmt.Sprintf(`"corridor_m": 35, "geometry": {"type": "LineString", "coordinates": [[%v, 3], [%[1]v, 3.1]]}`, d.lon()))
	d.add("zone", "gate", circle(1, 100))
	d.add("zone", "café", circle(2.01, 100))
	d.add("zone", "ring", circle(4, 150))
	d.add("vehicle", "shuttle", "")
	d.add("vehicle", "courier", "")
	d.add("vehicle", "van-9", "")
	d.add("vehicle", "skewed", "")
	d.add("vehicle", "racer", fmt.Sprintf(`"route": %q, "speed_limit_kmh": 50`, d.id("line")))

	// The courier's visit to the café is in its buffer, and comes after a later fix.
	for _, minute := range []int{0, 3, 1, 2} {
		report(d.t, d.server, d.id("courier"), 60*minute, 2+float64(minute)/100, d.lon()+float64(minute/3)/100)
	}
	// The shuttle raises 60 alerts on one day, and one three days later.
	for i := range 60 {
		report(d.t, d.server, d.id("shuttle"), i, 1+float64(i%2)/100, d.lon())
	}
	report(d.t, d.server, d.id("shuttle"), 3*24*3600, 1, d.lon())
	for i := range 4 {
		report(d.t, d.server, d.id("racer"), 10*i, 3+float64(i)/100, d.lon()+0.1)
		report(d.t, d.server, d.id("skewed"), 2_000_000_000+i, 5, d.lon())
	}
}
