package devices

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

var errEncrypted = errors.New("OwnTracks' own encryption is not supported; turn it off, and use TLS")

// document has the fields of Traccar Client, of OwnTracks, and of what a Traccar server forwards.
type document struct {
	DeviceID scalar `json:"device_id"`
	Location locations

	Type                    string `json:"_type"`
	Topic, TID              scalar
	Lat, Lon, TST, Acc, Vel scalar
	CreatedAt               scalar `json:"created_at"`

	Device   struct{ UniqueID scalar }
	Position *forwarded
	Event    json.RawMessage
}

// forwarded is a position that a Traccar server has decoded. Its speed is in knots.
type forwarded struct {
	FixTime, DeviceTime                  scalar
	Latitude, Longitude, Accuracy, Speed scalar
	Valid, Outdated                      scalar
}

type location struct {
	Timestamp scalar
	Coords    struct{ Latitude, Longitude, Accuracy, Speed scalar }
}

// locations is one, or a batch that was saved up.
type locations []location

func (l *locations) UnmarshalJSON(text []byte) error {
	if bytes.HasPrefix(text, []byte("{")) {
		text = slices.Concat([]byte("["), text, []byte("]"))
	}
	return json.Unmarshal(text, (*[]location)(l))
}

// scalar is a string or a number, as text.
type scalar string

func (s *scalar) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, (*string)(s)) != nil {
		*s = scalar(text) // whatever reads it says what is wrong
	}
	return nil
}

func parseJSON(body []byte, query form, header http.Header) (upload, error) {
	var d document
	if err := json.Unmarshal(body, &d); err != nil {
		return upload{}, fmt.Errorf("the body is not a device's JSON: %w", err)
	}
	switch {
	case d.Type == "location":
		fix, err := d.ownTracksFix(d.ownTracksVehicle(query, header))
		return upload{[]fleet.Fix{fix}, true}, err
	case d.Type == "encrypted":
		return upload{}, errEncrypted
	case d.Type != "":
		return upload{ownTracks: true}, nil
	case d.Event != nil && d.Device.UniqueID != "": // its position has been forwarded by itself
		return upload{}, nil
	case d.Position != nil:
		fix, err := d.forwardedFix()
		return upload{fixes: []fleet.Fix{fix}}, err
	case d.Location == nil:
		return upload{}, errors.New(`the JSON has neither "location", as Traccar Client sends, nor "position", as a Traccar server does, nor "_type", as OwnTracks does`)
	}
	fixes, err := d.traccarFixes(query)
	return upload{fixes: fixes}, err
}

func (d *document) traccarFixes(query form) (fixes []fleet.Fix, err error) {
	for _, l := range d.Location {
		fix, err := reading{
			vehicle: cmp.Or(string(d.DeviceID), query.vehicle()), lat: string(l.Coords.Latitude), lon: string(l.Coords.Longitude),
			time: string(l.Timestamp), accuracy: string(l.Coords.Accuracy), speed: string(l.Coords.Speed), speedUnit: "mps",
		}.fix()
		if err != nil && (len(d.Location) == 1 || fix.Vehicle.IsZero()) {
			return []fleet.Fix{fix}, err
		} else if err != nil {
			fix = unreadable(fix.Vehicle) // so that the rest get through
		}
		fixes = append(fixes, fix)
	}
	slices.SortStableFunc(fixes, func(a, b fleet.Fix) int { return a.At.Compare(b.At) })
	return fixes, nil
}

// forwardedFix takes an outdated position, which a heartbeat has, for the last one that is still held.
func (d *document) forwardedFix() (fleet.Fix, error) {
	p := d.Position
	r := reading{vehicle: string(d.Device.UniqueID), time: string(p.FixTime), accuracy: string(p.Accuracy), speed: string(p.Speed), speedUnit: "kn"}
	if p.Valid != "false" {
		r.lat = string(p.Latitude)
		r.lon = string(p.Longitude)
	}
	fix, err := r.fix()
	if p.Outdated == "true" {
		holdUntil(&fix, p.DeviceTime)
	}
	return fix, err
}

func (d *document) ownTracksFix(vehicle string) (fleet.Fix, error) {
	fix, err := reading{
		vehicle: vehicle, lat: string(d.Lat), lon: string(d.Lon), time: string(d.TST),
		accuracy: string(d.Acc), speed: string(d.Vel), speedUnit: "kmh",
	}.fix()
	holdUntil(&fix, d.CreatedAt)
	return fix, err
}

// holdUntil notes when a device sent a fix that it had made earlier.
func holdUntil(fix *fleet.Fix, sent scalar) {
	now := time.Now()
	if at, _, err := parseTime(string(sent), now); err == nil && !fix.At.IsZero() && at.After(fix.At) {
		fix.HeldFor = max(0, min(at.Sub(fix.At), now.Sub(fix.At)))
	}
}

// unreadable returns a fix that only counts against a vehicle.
func unreadable(vehicle fleet.VehicleID) fleet.Fix {
	return fleet.Fix{Vehicle: vehicle, Unreadable: true}
}

// ownTracksVehicle is USER/DEVICE, since many users call their device the same.
func (d *document) ownTracksVehicle(query form, header http.Header) string {
	user, device := cmp.Or(header.Get("X-Limit-U"), query["u"]), cmp.Or(header.Get("X-Limit-D"), query["d"])
	if parts := strings.Split(string(d.Topic), "/"); (user == "" || device == "") && len(parts) >= 3 {
		user, device = parts[1], parts[2]
	}
	if user != "" && device != "" {
		device = user + "/" + device
	}
	return cmp.Or(query.vehicle(), device, string(d.TID))
}
