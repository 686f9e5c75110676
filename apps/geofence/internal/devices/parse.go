package devices

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/table"
	"github.com/tandem-platform/tandem/runtime/state"
)

// upload is what one request carries: perhaps no fix.
type upload struct {
	fixes     []fleet.Fix
	ownTracks bool
}

// parse goes by the body and not by its Content-Type, which scripts seldom set.
func parse(r *http.Request, body []byte) (upload, error) {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF")))
	if bytes.HasPrefix(body, []byte("{")) {
		return parseJSON(body, parseForm(r.URL.RawQuery), r.Header)
	}
	reading := osmAnd(parseForm(r.URL.RawQuery + "&" + string(body)))
	if len(body) == 0 && r.Method == http.MethodPost && reading.vehicle == "" && reading.lat == "" {
		return upload{ownTracks: true}, nil // it sends these, and repeats any that fails
	}
	fix, err := reading.fix()
	return upload{fixes: []fleet.Fix{fix}}, err
}

// form has lower-case names.
type form map[string]string

func parseForm(text string) form {
	values, _ := url.ParseQuery(text) // it keeps every field but the malformed, which may well be of no interest
	f := form{}
	for name, given := range values {
		f[strings.ToLower(name)] = strings.TrimSpace(given[0])
	}
	return f
}

func (f form) first(names ...string) string {
	for _, name := range names {
		if value := f[name]; value != "" {
			return value
		}
	}
	return ""
}

func (f form) vehicle() string { return f.first("id", "deviceid", "device_id") }

func osmAnd(f form) reading {
	r := reading{
		vehicle: f.vehicle(), lat: f.first("lat", "latitude"), lon: f.first("lon", "lng", "longitude"),
		accuracy: f["accuracy"], speed: f["speed"], speedUnit: f["speed_unit"],
	}
	r.time, r.timeErr = f.time()
	if location := f["location"]; location != "" {
		r.lat, r.lon, _ = strings.Cut(location, ",")
	}
	if f["valid"] == "0" || strings.EqualFold(f["valid"], "false") {
		r.lat, r.lon = "", ""
	}
	return r
}

// reading is a fix as any device writes it. What is empty was not given.
type reading struct {
	vehicle, lat, lon, time, accuracy, speed, speedUnit string

	timeErr error // why it cannot be told which is its time
}

// fix refuses as little as it can, because a phone sends nothing after a refused fix but that one again.
func (r reading) fix() (fix fleet.Fix, err error) {
	if r.vehicle == "" {
		return fix, errors.New("the device's id is missing; a fix looks like /?id=bus-7&lat=30.27&lon=-97.74")
	} else if fix.Vehicle, err = fleet.ParseVehicleID(norm.NFC.String(r.vehicle)); err != nil {
		return fix, fmt.Errorf("%w; give a shorter id as ?id= in the device's URL", err)
	}
	if err := fleet.CheckID(r.vehicle); err != nil {
		return fleet.Fix{}, err
	}
	unit, err := fleet.ParseSpeedUnit(r.speedUnit)
	if err != nil {
		return fix, err
	}
	kmh := cmp.Or(unit, fleet.SpeedUnitKn).Kmh()
	if accuracy, known := measure(r.accuracy); known {
		fix.Accuracy = float32(accuracy)
	}
	if speed, known := measure(r.speed); known && speed*kmh <= fleet.MaxSpeed {
		fix.Speed = state.Some(float32(speed * kmh))
		fix.AssumedKnots = unit == 0
	}
	var timeErr error
	fix.At, fix.LocalTime, timeErr = parseTime(r.time, time.Now())
	fix.Position, err = r.position()
	return fix, cmp.Or(r.timeErr, timeErr, err)
}

// measure reads an accuracy or a speed. Devices give nothing, -1, NaN or null for what they do not know.
func measure(text string) (value float64, known bool) {
	if text == "" {
		return 0, false
	}
	value, err := table.Decimal(text)
	return value, err == nil && value >= 0
}

// position is zero for a device that has none.
func (r reading) position() (p fleet.Point, err error) {
	if r.lat == "" && r.lon == "" {
		return p, nil
	} else if p.Lat, err = table.Decimal(strings.TrimSpace(r.lat)); err != nil {
		return p, fmt.Errorf("latitude %w", err)
	} else if p.Lon, err = table.Decimal(strings.TrimSpace(r.lon)); err != nil {
		return p, fmt.Errorf("longitude %w", err)
	}
	return p, p.Check()
}
