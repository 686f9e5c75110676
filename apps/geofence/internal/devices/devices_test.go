package devices

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/transport/client"
)

// exchange returns the status, the fixes that were delivered, the answer's body, and a word for each fix that was counted as unreadable.
func exchange(r *http.Request, outcome error) string {
	var fixes []string
	var unreadable int
	w := httptest.NewRecorder()
	New(Config{Log: slog.New(slog.DiscardHandler), Timed: func(time.Duration) {}, Deliver: func(_ context.Context, m *fleet.Fix) error {
		if m.Unreadable {
			unreadable++
		} else if outcome == nil {
			fixes = append(fixes, fmt.Sprintf("%v %s %v ±%v %v;", m.Vehicle, m.At.UTC().Format("2006-01-02 15:04:05.999"), m.Position, m.Accuracy, m.Speed))
		}
		return outcome
	}}).ServeHTTP(w, r)
	return strings.TrimSpace(fmt.Sprint(w.Code, " ", strings.Join(fixes, ""), w.Body, strings.Repeat("unreadable", unreadable)))
}

const plain = "200 bus 2023-11-14 22:13:20 {30.5 -97.25} ±0 absent;"

var requests = []struct{ method, target, body, want string }{
	{"GET", "/?id=bus&lat=30.5&lon=-97.25&timestamp=1700000000", "", plain},
	{"POST", "/any/path?deviceid=bus&location=30.5,-97.25&timestamp=1700000000000", "", plain},
	{"POST", "/", "id=bus&lat=30.5&lon=-97.25&timestamp=2023-11-14+22:13:20&batt=50&speed=", plain},
	{"POST", "/?ID=bus", "lat=30,5&lon=-97,25&timestamp=2023-11-15T00:13:20+02:00&accuracy=-1", plain},
	{"GET", "/?id=bus&lat=1&lon=2&speed=10&accuracy=7.5", "", "200 bus 0001-01-01 00:00:00 {1 2} ±7.5 18.52;"},
	{"GET", "/?id=bus&lat=1&lon=2&valid=false", "", "200 bus 0001-01-01 00:00:00 {0 0} ±0 absent;"},
	{"POST", "/", `{"device_id":"bus","location":{"timestamp":"2023-11-14T22:13:20.000Z","coords":{"latitude":30.5,"longitude":-97.25,"accuracy":-1,"speed":-1},"is_moving":false}}`, plain},
	{"POST", "/", "\uFEFF" + `{"device_id":7,"location":[{"timestamp":1700000009,"coords":{"latitude":3,"longitude":4,"speed":10}},{"timestamp":1700000001,"coords":{"latitude":1,"longitude":2}}]}`,
		"200 7 2023-11-14 22:13:21 {1 2} ±0 absent;7 2023-11-14 22:13:29 {3 4} ±0 36;"},
	{"POST", "/", `{"_type":"location","topic":"owntracks/depot/van","tid":"v1","lat":1,"lon":2,"tst":1700000000,"acc":12,"vel":50}`, "200 depot/van 2023-11-14 22:13:20 {1 2} ±12 50;[]"},
	{"POST", "/pub?u=depot&d=van", `{"_type":"location","lat":1,"lon":2,"tst":1700000000}`, "200 depot/van 2023-11-14 22:13:20 {1 2} ±0 absent;[]"},
	{"POST", "/?id=bus", `{"_type":"location","tid":"v1","lat":30.5,"lon":-97.25,"tst":1700000000}`, plain + "[]"},
	{"POST", "/", `{"_type":"transition","lat":1,"lon":2}`, "200 []"},
	{"POST", "/pub?u=depot&d=van", "", "200 []"},
	{"POST", "/?id=bus&latitude=30.5&longitude=-97.25&timestamp=1700000000&accuracy=NaN&speed=null&note=50%;", "", plain},
	{"GET", "/?id=bus&lat=1&lon=2&timestamp=0&speed=10&speed_unit=mps", "", "200 bus 0001-01-01 00:00:00 {1 2} ±0 36;"},
	{"POST", "/", "id=bus&batt=50", "200 bus 0001-01-01 00:00:00 {0 0} ±0 absent;"},
	{"POST", "/?d=van", `{"_type":"location","topic":"owntracks/user/van","lat":1,"lon":2}`, "200 user/van 0001-01-01 00:00:00 {1 2} ±0 absent;[]"},
	{"POST", "/", `{"device_id":7,"location":[{"timestamp":1700000009,"coords":{"latitude":3,"longitude":4}},{"coords":{"latitude":300,"longitude":2}}]}`,
		"200 7 2023-11-14 22:13:29 {3 4} ±0 absent;unreadable"},
	{"GET", "/?id=bus&lat=30.5&lon=-97.25&date=2023-11-14&time=22:13:20&uptime=77", "", plain},
	{"POST", "/", `{"device":{"uniqueId":"bus"},"position":{"fixTime":"2023-11-14T22:13:20.000+00:00","valid":true,"latitude":30.5,"longitude":-97.25,"speed":10,"accuracy":0}}`,
		"200 bus 2023-11-14 22:13:20 {30.5 -97.25} ±0 18.52;"},
	{"POST", "/", `{"device":{"uniqueId":"bus"},"position":{"fixTime":"2023-11-14T22:13:20Z","valid":false,"latitude":30.5,"longitude":-97.25}}`,
		"200 bus 2023-11-14 22:13:20 {0 0} ±0 absent;"},
	{"POST", "/", `{"event":{"type":"deviceOnline"},"device":{"uniqueId":"bus"},"position":{"latitude":1,"longitude":2}}`, "200"},
	{"GET", "/?id=Jose%CC%81&lat=1&lon=2", "", "200 Jos\u00e9 0001-01-01 00:00:00 {1 2} ±0 absent;"},

	{"GET", "/?id=bus&lat=1&lon=2&logged_at=1700000000", "", `400 "logged_at" looks like the fix's time`},
	{"GET", "/", "", "400 the device's id is missing"},
	{"GET", "/?id=bus&lat=101.38&lon=3", "", "400 latitude 101.38 is out of range; are latitude and longitude swapped?"},
	{"GET", "/?id=bus&lat=1", "", "400 longitude"},
	{"GET", "/?id=bus&lat=NaN&lon=1", "", "400 latitude"},
	{"GET", "/?id=bus&lat=1&lon=2&timestamp=soon", "", `400 "soon" is not a time`},
	{"GET", "/?lat=1&lon=2&id=" + strings.Repeat("x", 48), "", `400 "xxx`},
	{"POST", "/", `{"device_id":"bus"}`, `400 the JSON has neither "location"`},
	{"POST", "/", `{"device_id":"bus","location":{"coords":{"latitude":true}}}`, "400 latitude"},
	{"POST", "/", `{"_type":`, "400 the body is not a device's JSON"},
	{"POST", "/", strings.Repeat(" ", maxBodyBytes+1), "413 "},
	{"DELETE", "/?id=bus&lat=1&lon=2", "", "405 "},
}

func TestRequests(t *testing.T) {
	for _, c := range requests {
		got := exchange(httptest.NewRequestWithContext(t.Context(), c.method, c.target, strings.NewReader(c.body)), nil)
		if !strings.HasPrefix(got, c.want) || strings.HasPrefix(got, "200") && got != c.want {
			t.Errorf("%s %.200s:\n got %s\nwant %s", c.target, c.body, got, c.want)
		}
	}
}

func TestOnlyAStableFixIsAcked(t *testing.T) {
	for want, outcome := range map[string]error{
		`404 there is no vehicle "bus"; add it`: &client.Failure{Cause: `Fix: there is no vehicle "bus"`},
		"422 too many zones":                    &client.Failure{Cause: "too many zones"},
		"503 no primary":                        errors.New("no primary"),
	} {
		if got := exchange(httptest.NewRequestWithContext(t.Context(), "GET", "/?id=bus&lat=1&lon=2", nil), outcome); !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAVehicleThatWasStoredWithDecomposedAccentsStillGetsItsFixes(t *testing.T) {
	const stored = "Jose\u0301"
	handler := New(Config{
		Log: slog.New(slog.DiscardHandler), Timed: func(time.Duration) {},
		Deliver: func(_ context.Context, m *fleet.Fix) error {
			if m.Vehicle.String() != stored {
				return &client.Failure{Cause: fleet.ErrNoVehicle.Error()}
			}
			return nil
		},
		Register: func(context.Context, fleet.VehicleID) error { return errors.New("it was registered again") },
	})
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), "GET", "/?id=Jose%CC%81&lat=1&lon=2", nil))
	if w.Code != http.StatusOK {
		t.Errorf("got %d %s", w.Code, w.Body)
	}
}

func TestAWebPageCannotSendAFix(t *testing.T) {
	r := httptest.NewRequestWithContext(t.Context(), "GET", "/?id=bus&lat=1&lon=2", nil)
	if r.Header.Set("Sec-Fetch-Site", "cross-site"); !strings.HasPrefix(exchange(r, nil), "403") {
		t.Error("it was taken")
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range requests {
		_, query, _ := strings.Cut(c.target, "?")
		f.Add(query, []byte(c.body[:min(len(c.body), 500)]))
	}
	f.Fuzz(func(t *testing.T, query string, body []byte) {
		r := httptest.NewRequestWithContext(t.Context(), "POST", "/", nil)
		r.URL.RawQuery = query
		if parsed, err := parse(r, body); err == nil {
			for _, fix := range parsed.fixes {
				if fix.Vehicle.IsZero() || fix.Check() != nil {
					t.Errorf("it took %+v", fix)
				}
			}
		}
	})
}
