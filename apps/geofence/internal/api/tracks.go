package api

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

// Fix is one point of a track.
type Fix struct {
	Time     time.Time `json:"time"`
	Lat      float64   `json:"lat"`
	Lon      float64   `json:"lon"`
	Speed    *float64  `json:"speed_kmh,omitempty"`
	Accuracy float64   `json:"accuracy_m,omitempty"`
	Late     bool      `json:"late,omitempty"`
}

// Report sums up a period of a track, from its first fix to its last.
type Report struct {
	Vehicle  string     `json:"vehicle"`
	From     time.Time  `json:"from,omitzero"`
	To       time.Time  `json:"to,omitzero"`
	Fixes    uint64     `json:"fixes"`
	Distance float64    `json:"distance_m"`
	Stopped  Duration   `json:"stopped"`
	OffRoute Duration   `json:"off_route"`
	Stops    []Stop     `json:"stops"`
	Zones    []ZoneTime `json:"zones"`
}

// Stop is a time for which a vehicle stayed in one place.
type Stop struct {
	From  time.Time `json:"from"`
	To    time.Time `json:"to"`
	Lat   float64   `json:"lat"`
	Lon   float64   `json:"lon"`
	Zones []string  `json:"zones"`
}

// ZoneTime is how long a vehicle was in a zone.
type ZoneTime struct {
	Zone   string   `json:"zone"`
	Time   Duration `json:"time"`
	Visits uint64   `json:"visits"`
}

func vehiclePath(id, part string) (string, error) {
	return "vehicles/" + url.PathEscape(id) + "/" + part, fleet.CheckID(id)
}

// CopyTrack copies a period of a track. The suffix is that of its format, such as ".gpx", or empty for JSON.
func (c *Client) CopyTrack(ctx context.Context, id, suffix string, query url.Values, to io.Writer) error {
	path, err := vehiclePath(id, "track"+suffix)
	if err != nil {
		return err
	}
	return c.download(ctx, "track", path, query, to)
}

// Report sums up a period of a track.
func (c *Client) Report(ctx context.Context, id string, query url.Values) (*Report, error) {
	path, err := vehiclePath(id, "report")
	if err != nil {
		return nil, err
	}
	return fetch[Report](ctx, c, http.MethodGet, path, query, nil)
}
