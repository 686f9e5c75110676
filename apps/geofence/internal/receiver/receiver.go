// Package receiver is the alert receiver: it prints the processor's alerts as
// lines of JSON.
package receiver

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/transport/client"
)

// Line is one line of output: an alert, or else a tally.
type Line struct {
	ID    string `json:"id"` // the same if the line is ever printed again
	Alert *Alert `json:"alert,omitempty"`
	Tally *Tally `json:"tally,omitempty"`
}

// Alert is a fleet.Alert.
type Alert struct {
	Vehicle string    `json:"vehicle"`
	Time    time.Time `json:"time"`
	Event   string    `json:"event"`
	Place   string    `json:"place"`
	Lat     float64   `json:"lat"`
	Lon     float64   `json:"lon"`
}

// Tally is a fleet.Tally.
type Tally struct {
	Vehicles uint64 `json:"vehicles"`
	Fixes    uint64 `json:"fixes"`
	Stale    uint64 `json:"stale"`
}

// Run prints until ctx ends. An alert is acked only once it is written.
func Run(ctx context.Context, processor string, stdout io.Writer, log *slog.Logger) error {
	alerts, err := fleet.Alerts.Subscribe(ctx, processor, client.Options{Name: "receiver", Logger: log})
	if err != nil {
		return err
	}
	defer alerts.Close()
	out := bufio.NewWriter(stdout)
	encoder := json.NewEncoder(out)
	for {
		m, err := alerts.Next(ctx)
		if err != nil {
			return err
		}
		if err := encoder.Encode(LineOf(alerts.Position().String(), m)); err != nil {
			return err
		}
		if !alerts.Buffered() {
			if err := out.Flush(); err != nil {
				return err
			}
			alerts.Ack()
		}
	}
}

// LineOf returns the line for a message.
func LineOf(id string, m fleet.AlertsMessage) Line {
	line := Line{ID: id}
	switch m := m.(type) {
	case *fleet.Alert:
		line.Alert = &Alert{m.Vehicle.String(), m.At, m.Event.String(), m.Place.String(), m.Position.Lat, m.Position.Lon}
	case *fleet.Tally:
		line.Tally = (*Tally)(m)
	}
	return line
}
