package rest_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/transport/secure"
)

// user makes requests as curl would, and through the typed client.
type user struct {
	*testing.T
	console, devices string
	client           *api.Client
}

func newUser(t *testing.T, console, devices string) user {
	client := must(api.NewClient(console, secure.Credentials{}))
	t.Cleanup(client.Close)
	return user{t, console, devices, client}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (u user) send(method, address, body string) (*http.Response, string) {
	request := must(http.NewRequestWithContext(u.Context(), method, address, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response := must(http.DefaultClient.Do(request))
	defer response.Body.Close()
	return response, string(must(io.ReadAll(response.Body)))
}

// do makes a request such as `PUT vehicles/bus {}`, and checks the answer's status and some parts of its body.
func (u user) do(request string, status int, parts ...string) string {
	u.Helper()
	words := strings.SplitN(request+" ", " ", 3)
	response, body := u.send(words[0], u.console+"/api/"+words[1], strings.TrimSuffix(words[2], " ")) //nolint:bodyclose // send has
	if response.StatusCode != status || status >= 400 && !strings.HasPrefix(body, `{"error":"`) {
		u.Errorf("%.200s: got %d %.500s, want %d", request, response.StatusCode, body, status)
	}
	for _, part := range parts {
		if !strings.Contains(body, part) {
			u.Errorf("%.200s: got %.500s, which lacks %s", request, body, part)
		}
	}
	return body
}

// driver sends a vehicle's fixes, a minute apart.
type driver struct {
	user
	id    string
	clock int
}

func (u user) drive(id string) *driver { return &driver{u, id, 1_700_000_000} }

func (d *driver) report(lat, lon float64, status int) {
	d.Helper()
	d.clock += 60
	query := fmt.Sprintf("/?id=%s&lat=%v&lon=%v&timestamp=%d", url.QueryEscape(d.id), lat, lon, d.clock)
	if response, body := d.send("GET", d.devices+query, ""); response.StatusCode != status { //nolint:bodyclose // send has
		d.Fatalf("%s: got %d %s, want %d", query, response.StatusCode, body, status)
	}
}

// to sends a fix, and checks a part of the vehicle's state after it.
func (d *driver) to(lat, lon float64, state string) {
	d.Helper()
	d.report(lat, lon, 200)
	d.do("GET vehicles/"+url.PathEscape(d.id), 200, state)
}

// history waits until the receiver has every alert so far, and returns those that match, as "event place".
func (u user) history(filter string) (alerts []string) {
	u.Helper()
	raised := must(u.client.Status(u.Context())).Alerts
	if err := launch.Await(u.Context(), "the receiver", func(ctx context.Context) error {
		page, err := u.client.Alerts(ctx, url.Values{"after": {fmt.Sprint(raised)}})
		if err == nil && page.Through < raised {
			err = fmt.Errorf("it has %d of %d alerts", page.Through, raised)
		}
		return err
	}); err != nil {
		u.Fatal(err)
	}
	for query := must(url.ParseQuery(filter)); ; {
		page := must(u.client.Alerts(u.Context(), query))
		for _, alert := range page.Alerts {
			alerts = append(alerts, strings.TrimSpace(alert.Event+" "+alert.Place))
		}
		if query.Set("cursor", page.Next); page.Next == "" {
			return alerts
		}
	}
}

func (u user) wantHistory(filter string, want ...string) {
	u.Helper()
	if got := u.history(filter); !slices.Equal(got, want) {
		u.Errorf("%s: got %q, want %q", filter, got, want)
	}
}

func line(lat float64) string {
	return fmt.Sprintf(`{"type":"LineString","coordinates":[[0,%v],[1,%[1]v]]}`, lat)
}

func spot(lat, lon float64) string {
	return fmt.Sprintf(`{"type":"Point","coordinates":[%v,%v]}`, lon, lat)
}

// circles returns a file of zones, far from the tests' vehicles.
func circles(count int) string {
	features := make([]string, count)
	for i := range features {
		features[i] = fmt.Sprintf(`{"type":"Feature","id":"c%d","geometry":%s}`, i, spot(-40-float64(i/1000)/100, 100+float64(i%1000)/100))
	}
	return `{"type":"FeatureCollection","features":[` + strings.Join(features, ",") + "]}"
}
