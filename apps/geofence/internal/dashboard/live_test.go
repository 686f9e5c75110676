package dashboard_test

import (
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/apps/geofence/internal/servetest"
)

func request(t *testing.T, method, url, body string, want int) (string, http.Header) {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != want {
		t.Fatalf("%s %s: got %s %q, %v; want %d", method, url, response.Status, reply, err, want)
	}
	return string(reply), response.Header
}

func get(t *testing.T, url string) string {
	t.Helper()
	reply, _ := request(t, http.MethodGet, url, "", http.StatusOK)
	return reply
}

func awaitReply(t *testing.T, url string, parts ...string) {
	t.Helper()
	eventually(t, func() error {
		reply := get(t, url)
		for _, part := range parts {
			if !strings.Contains(reply, part) {
				return fmt.Errorf("%s gives %.2000q; want %q", url, reply, part)
			}
		}
		return nil
	})
}

func add(t *testing.T, s *servetest.Server, kind, id, fields string) {
	t.Helper()
	request(t, http.MethodPut, s.Console+"/api/"+kind+"s/"+url.PathEscape(id), "{"+fields+"}", http.StatusCreated)
}

// report sends a fix, some seconds into the test's day.
func report(t *testing.T, s *servetest.Server, id string, second int, lat, lon float64) {
	t.Helper()
	get(t, fmt.Sprintf("%s/?id=%s&lat=%f&lon=%f&timestamp=%d", s.Devices, url.QueryEscape(id), lat, lon, 1_700_000_000+second))
}

func TestLiveData(t *testing.T) {
	const vehicles, world = 700, "?zoom=2&left=0&top=0&width=1024&height=1024" // more than a page
	s := servetest.Start(t)
	live := s.Console + "/live/"
	awaitReply(t, live+"status", `"vehicles":0`, `"routes":0`, `"name":"receiver"`, `"role":"primary"`, `"role":"backup"`)

	add(t, s, "route", "equator", `"geometry": {"type": "LineString", "coordinates": [[0, 0], [90, 0]]}`)
	add(t, s, "zone", "yard", `"geometry": {"type": "Point", "coordinates": [45, 0]}, "radius_m": 50`)
	for i := range vehicles {
		add(t, s, "vehicle", fmt.Sprint("bus-", i), `"route": "equator"`)
	}
	report(t, s, "bus-7", 0, 0, 45)
	report(t, s, "bus-8", 0, 0, -90)
	awaitReply(t, live+"status", `"vehicles":700`, `"fixes":2`, `"normal":1`, `"off_route":1`, `"unseen":698`, `"routes":1,"zones":1`, `"alerts":2`)

	t.Run("the map", func(t *testing.T) {
		awaitReply(t, live+"map/places"+world, `"id":"equator"`, `"parts":[[512,512,768,512]]`, `{"id":"yard","kind":"circle","parts":[[640,512]]}`)
		want, _ := binary.Append(nil, binary.LittleEndian, struct {
			Header       [3]uint32
			X, Y         uint16
			State, Count uint8
		}{[3]uint32{1, 1, 1}, 8 * 256, 8 * 512, 3, 1})
		if got := get(t, live+"map/vehicles?zoom=2&left=0&top=0&width=500&height=1024"); got != string(want)+"bus-8\n" {
			t.Errorf("the western half has %q", got)
		}
	})
	t.Run("searches", func(t *testing.T) {
		awaitReply(t, live+"find/vehicles?text=BUS-69", `{"matches":[{"id":"bus-69","route":"equator","state":"unseen"},{"id":"bus-690"`, `"total":11`)
		awaitReply(t, live+"find/vehicles?state=off_route&route=equator", `"bus-8"`, `"total":1}`)
		awaitReply(t, live+"find/vehicles?zone=yard", `"bus-7"`, `"total":1}`)
		awaitReply(t, live+"find/vehicles?like=Bus_7", `[{"id":"bus-7",`, `"total":1}`)
		awaitReply(t, live+"find/vehicles?limit=101", `{"id":"bus-100","route":"equator","state":"unseen"}],"total":700}`)
		awaitReply(t, live+"find/zones", `[{"id":"yard"}]`)
	})
	t.Run("a removal", func(t *testing.T) {
		request(t, http.MethodDelete, s.Console+"/api/routes/equator", "", http.StatusNoContent)
		awaitReply(t, live+"map/places"+world, `"figures":[{"id":"yard"`)
	})
	t.Run("bad requests", func(t *testing.T) {
		for path, want := range map[string]string{
			"map/vehicles": "zoom", "map/places?zoom=2&left=0&top=NaN&width=1&height=1": "top",
			"map/vehicles?zoom=2&left=0&top=0&width=1e9&height=1": "width", "find/vehicles?state=lost": "state", "find/groups?limit=0": "limit",
		} {
			if reply, _ := request(t, http.MethodGet, live+path, "", http.StatusBadRequest); !strings.Contains(reply, want+" is ") {
				t.Errorf("%s: got %s", path, reply)
			}
		}
		request(t, http.MethodPost, live+"kill-primary", "", http.StatusMethodNotAllowed)
		request(t, http.MethodGet, s.Console+"/js/", "", http.StatusNotFound)
	})
	t.Run("headers", func(t *testing.T) {
		_, header := request(t, http.MethodGet, s.Console, "", http.StatusOK)
		for _, want := range []string{"default-src 'none';", "script-src 'self';", "img-src 'self';", "frame-ancestors 'none'", "nosniff"} {
			if got := header.Get("Content-Security-Policy") + header.Get("X-Content-Type-Options"); !strings.Contains(got, want) {
				t.Errorf("%q lacks %q", got, want)
			}
		}
	})
}
