// Package report is an alert as people and other programs are given it.
package report

import (
	"math"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

// Alert is a fleet.Alert, for JSON.
type Alert struct {
	ID      string    `json:"id,omitempty"`
	Number  uint64    `json:"number"`
	Vehicle string    `json:"vehicle"`
	Time    time.Time `json:"time"`
	Event   string    `json:"event"`
	Place   string    `json:"place"`
	Lat     float64   `json:"lat"`
	Lon     float64   `json:"lon"`
	Speed   *float64  `json:"speed_kmh,omitempty"`
	Late    bool      `json:"late,omitempty"`
	Reason  string    `json:"reason,omitempty"`
	Groups  []string  `json:"groups,omitempty"`
}

// Of converts an alert. The origin is that of the history that it is from, if it is from one.
func Of(a *fleet.Alert, origin string) Alert {
	alert := Alert{
		Number: a.Number, Vehicle: a.Vehicle.String(), Time: a.At.UTC(), Event: a.Event.String(), Place: a.Place.String(),
		Lat: a.Position.Lat, Lon: a.Position.Lon, Late: a.Late, Groups: fleet.GroupNames(a.Groups),
	}
	if a.Reason != 0 {
		alert.Reason = a.Reason.String()
	}
	if origin != "" {
		alert.ID = fleet.AlertID(origin, a.Number)
	}
	if a.Event == fleet.EventSpeeding || a.Event == fleet.EventSlowed {
		alert.Speed = new(math.Round(10*float64(a.Speed)) / 10)
	}
	return alert
}

// Header returns the names of the cells that Row returns.
func Header() []string { return []string{"vehicle", "time", "event", "place"} }

// Row returns the first cells of the alert's line in a CSV file. No spreadsheet will run them.
func (a *Alert) Row() []string {
	return []string{table.Text(a.Vehicle), a.Time.Format(time.RFC3339Nano), a.Event, table.Text(a.Place)}
}
