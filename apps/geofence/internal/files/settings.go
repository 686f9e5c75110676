package files

import "github.com/tandem-platform/tandem/apps/geofence/internal/fleet"

// Settings is a set of the settings of a route or a zone.
type Settings uint8

// The settings.
const (
	Corridor Settings = 1 << iota
	Confirm
	Dwell
	SpeedLimit
	Groups
	Hours // with their time zone
)

// Route is a route from a file. The settings that are not Stated are defaults.
type Route struct {
	fleet.DefineRoute
	Stated    Settings
	ShortName string // in a GTFS feed, by which passengers know it
}

// Zone is a zone from a file. The settings that are not Stated are defaults.
type Zone struct {
	fleet.DefineZone
	Stated Settings
}

// Keep takes the settings that are not stated from the route's earlier rule.
func (r *Route) Keep(old fleet.RouteRule) {
	keep(r.Stated&Corridor, &r.Rule.Corridor, old.Corridor)
	keep(r.Stated&Confirm, &r.Rule.Confirm, old.Confirm)
}

// Keep takes the settings that are not stated from the zone's earlier rule.
func (z *Zone) Keep(old fleet.ZoneRule) {
	keep(z.Stated&Confirm, &z.Rule.Confirm, old.Confirm)
	keep(z.Stated&Dwell, &z.Rule.Dwell, old.Dwell)
	keep(z.Stated&SpeedLimit, &z.Rule.SpeedLimit, old.SpeedLimit)
	keep(z.Stated&Groups, &z.Rule.Groups, old.Groups)
	keep(z.Stated&Hours, &z.Rule.Hours, old.Hours)
	keep(z.Stated&Hours, &z.Rule.TimeZone, old.TimeZone)
}

func keep[T any](stated Settings, setting *T, old T) {
	if stated == 0 {
		*setting = old
	}
}
