package devices

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/table"
	"github.com/tandem-platform/tandem/runtime/state"
)

// km/h in each unit of speed.
const (
	knots           = 1.852
	metresPerSecond = 3.6
	kmPerHour       = 1
)

// upload is what one request carries: perhaps no fix.
type upload struct {
	fixes     []fleet.Fix
	ownTracks bool
}

// parse goes by the body and not by its Content-Type, which scripts seldom set.
func parse(r *http.Request, body []byte) (upload, error) {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF")))
	query, err := parseForm(r.URL.RawQuery)
	switch {
	case err != nil:
		return upload{}, err
	case bytes.HasPrefix(body, []byte("{")):
		return parseJSON(body, query, r.Header)
	case len(body) == 0 && r.Method == http.MethodPost && !query.has("lat", "location", "valid"):
		return upload{ownTracks: true}, nil // it sends these, and repeats any that fails
	}
	if query, err = parseForm(r.URL.RawQuery + "&" + string(body)); err != nil {
		return upload{}, err
	}
	fix, err := osmAnd(query).fix()
	return upload{fixes: []fleet.Fix{fix}}, err
}

// form has lower-case names.
type form map[string]string

func parseForm(text string) (form, error) {
	values, err := url.ParseQuery(text)
	if err != nil {
		return nil, errors.New("the request is neither a form nor a JSON object") // the cause could quote a token
	}
	f := form{}
	for name := range values {
		f[strings.ToLower(name)] = strings.TrimSpace(values.Get(name))
	}
	return f, nil
}

func (f form) has(names ...string) bool { return f.first(names...) != "" }

func (f form) first(names ...string) string {
	for _, name := range names {
		if value := f[name]; value != "" {
			return value
		}
	}
	return ""
}

func (f form) vehicle() string { return f.first("id", "deviceid", "device_id") }

// A + that was not escaped arrives as a space.
var spacedOffset = regexp.MustCompile(`(:\d\d(?:\.\d+)?) (\d\d:?\d\d)$`)

func osmAnd(f form) reading {
	r := reading{
		vehicle: f.vehicle(), lat: f["lat"], lon: f["lon"], time: spacedOffset.ReplaceAllString(f["timestamp"], "$1+$2"),
		accuracy: f["accuracy"], speed: f["speed"], speedUnit: knots, route: f["route"],
		invalid: f["valid"] == "0" || strings.EqualFold(f["valid"], "false"),
	}
	if f.has("location") {
		r.lat, r.lon, _ = strings.Cut(f["location"], ",")
	}
	return r
}

// reading is a fix as any device writes it. What is empty was not given.
type reading struct {
	vehicle, route, lat, lon, time, accuracy, speed string

	speedUnit float64
	invalid   bool // the device says that it has no position
}

func (r reading) fix() (fix fleet.Fix, err error) {
	if r.vehicle == "" {
		return fix, errors.New("the device's id is missing; a fix looks like /?id=bus-7&lat=30.27&lon=-97.74")
	}
	var vehicleErr, routeErr, timeErr error
	fix.Vehicle, vehicleErr = fleet.ParseVehicleID(r.vehicle)
	fix.Route, routeErr = fleet.ParsePlaceID(r.route)
	if r.time != "" {
		fix.At, timeErr = new(table.Times).Parse(r.time)
	}
	number := func(name, text string) float64 {
		value, failure := table.Decimal(strings.TrimSpace(text))
		if failure != nil {
			err = cmp.Or(err, fmt.Errorf("%s %w", name, failure))
		}
		return value
	}
	if !r.invalid {
		fix.Position = fleet.Point{Lat: number("latitude", r.lat), Lon: number("longitude", r.lon)}
	}
	// Devices give -1 for what they do not know.
	fix.Accuracy = float32(max(0, number("accuracy", cmp.Or(r.accuracy, "-1"))))
	if speed := number("speed", cmp.Or(r.speed, "-1")) * r.speedUnit; speed >= 0 && speed <= fleet.MaxSpeed {
		fix.Speed = state.Some(float32(speed))
	}
	return fix, cmp.Or(vehicleErr, fleet.CheckID(r.vehicle), routeErr, timeErr, err, fix.Check())
}
