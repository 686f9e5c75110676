package api

import (
	"strconv"

	"github.com/tandem-platform/tandem/apps/geofence/internal/report"
)

// AlertHeader returns the names of the cells that AlertRow returns.
func AlertHeader() []string {
	return append(report.Header(), "id", "lat", "lon", "speed_kmh")
}

// AlertRow returns an alert's line in an export.
func AlertRow(a *report.Alert) []string {
	decimal := func(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }
	speed := ""
	if a.Speed != nil {
		speed = decimal(*a.Speed)
	}
	return append(a.Row(), a.ID, decimal(a.Lat), decimal(a.Lon), speed)
}

// ByteOrderMark starts a CSV file for people, or Excel would take it for the local code page.
const ByteOrderMark = "\uFEFF"
