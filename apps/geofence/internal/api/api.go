// Package api is the JSON of the administrators' API, and a client of it.
//
// A field that can be changed is a pointer, so that a request can leave it out.
// In an answer, each that applies is there.
package api

import (
	"encoding/json"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/report"
	"github.com/tandem-platform/tandem/apps/internal/parts"
)

// MaxFileBytes is the limit on a file to import.
const MaxFileBytes = 256 << 20

// Vehicle is a vehicle's definition, and then its state, which cannot be changed.
type Vehicle struct {
	ID         string    `json:"id,omitempty"`
	Route      *string   `json:"route,omitempty"`
	SpeedLimit *float32  `json:"speed_limit_kmh,omitempty"`
	Silence    *Duration `json:"silence,omitempty"`
	Groups     *[]string `json:"groups,omitempty"`
	TimeZone   *string   `json:"time_zone,omitempty"`
	SpeedUnit  *string   `json:"speed_unit,omitempty"`

	Fixes    uint64    `json:"fixes"`
	Lat      *float64  `json:"lat,omitempty"`
	Lon      *float64  `json:"lon,omitempty"`
	SeenAt   time.Time `json:"seen_at,omitzero"`
	Speed    float64   `json:"speed_kmh"`
	OffRoute bool      `json:"off_route"`
	Speeding bool      `json:"speeding"`
	Silent   bool      `json:"silent"`
	Zones    []string  `json:"zones"`
	Late     uint64    `json:"late"`
	Ignored  Ignored   `json:"ignored"`
	Ignoring string    `json:"ignoring,omitempty"`
}

// Group is the limits of some vehicles.
type Group struct {
	ID         string    `json:"id,omitempty"`
	SpeedLimit *float32  `json:"speed_limit_kmh,omitempty"`
	Silence    *Duration `json:"silence,omitempty"`
}

// Assignment is a vehicle that has a route.
type Assignment struct {
	Vehicle string `json:"vehicle,omitempty"`
	Route   string `json:"route"`
}

// Route is a corridor around some lines.
type Route struct {
	ID       string          `json:"id,omitempty"`
	Corridor *float64        `json:"corridor_m,omitempty"`
	Confirm  *uint16         `json:"confirm,omitempty"`
	Geometry json.RawMessage `json:"geometry,omitempty"`
}

// Zone is some polygons, or a point with a radius.
type Zone struct {
	ID         string          `json:"id,omitempty"`
	Radius     *float64        `json:"radius_m,omitempty"`
	Confirm    *uint16         `json:"confirm,omitempty"`
	Dwell      *Duration       `json:"dwell,omitempty"`
	SpeedLimit *float32        `json:"speed_limit_kmh,omitempty"`
	Groups     *[]string       `json:"groups,omitempty"`
	Hours      *string         `json:"hours,omitempty"`
	TimeZone   *string         `json:"time_zone,omitempty"`
	Geometry   json.RawMessage `json:"geometry,omitempty"`
}

// Webhook is where to post alerts, and then how that is going. No answer has its secret.
type Webhook struct {
	ID     string    `json:"id,omitempty"`
	URL    string    `json:"url"`
	Secret *string   `json:"secret,omitempty"`
	Groups *[]string `json:"groups,omitempty"`
	Events []string  `json:"events"`

	Signed  bool   `json:"signed"`
	Waiting uint64 `json:"waiting"`
	Missed  uint64 `json:"missed"`
	Trouble string `json:"trouble"`
}

// Settings are the rules for the whole fleet, and for the history.
type Settings struct {
	MaxAccuracy  *float32  `json:"max_accuracy_m,omitempty"`
	Margin       *float32  `json:"margin_m,omitempty"`
	MaxGap       *Duration `json:"max_gap,omitempty"`
	SpeedLimit   *float32  `json:"speed_limit_kmh,omitempty"`
	ConfirmSpeed *uint16   `json:"confirm_speed,omitempty"`
	Silence      *Duration `json:"silence,omitempty"`
	KeepAlerts   *uint64   `json:"keep_alerts,omitempty"`
	KeepFor      *Duration `json:"keep_for,omitempty"`

	// These are absent if there is no recorder.
	KeepTracksMiB *uint64   `json:"keep_tracks_mib,omitempty"`
	KeepTracksFor *Duration `json:"keep_tracks_for,omitempty"`
}

// Status is how much the system holds.
type Status struct {
	Vehicles      uint64  `json:"vehicles"`
	Routes        uint64  `json:"routes"`
	Zones         uint64  `json:"zones"`
	Alerts        uint64  `json:"alerts"`
	PlacesVersion uint64  `json:"places_version"`
	Ignored       Ignored `json:"ignored"`
	TrackBytes    *uint64 `json:"track_bytes,omitempty"`
}

// Ignored is how many fixes were ignored, by reason.
type Ignored struct {
	Stale      uint64 `json:"stale"`
	Future     uint64 `json:"future"`
	Inaccurate uint64 `json:"inaccurate"`
	NoPosition uint64 `json:"no_position"`
	Past       uint64 `json:"past"`
	Unreadable uint64 `json:"unreadable"`
}

// Import is what came of a file.
type Import struct {
	Imported   []string         `json:"imported"`
	Understood parts.Understood `json:"understood"`
	Notes      []string         `json:"notes"`
}

// AlertPage is a part of the history.
type AlertPage struct {
	Alerts []report.Alert `json:"alerts"`
	Next   string         `json:"next,omitempty"`
	// Through is the last number looked at, when the oldest come first, from which a poll can go on.
	Through uint64 `json:"through,omitempty"`
}

// Outcome is what became of a change that was answered with 503.
type Outcome string

// The outcomes.
const (
	Unchanged Outcome = "unchanged"
	Unknown   Outcome = "unknown"
	Saved     Outcome = "saved" // but the processor is not known to have it yet
)

// Error is the answer to a request that failed.
type Error struct {
	Status  int     `json:"-"`
	Message string  `json:"error"`
	Outcome Outcome `json:"outcome,omitempty"`
}

func (e *Error) Error() string { return e.Message }
