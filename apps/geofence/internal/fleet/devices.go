package fleet

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // so that every node knows the same zones, whatever its system has
)

var kmhIn = map[SpeedUnit]float64{SpeedUnitKn: 1.852, SpeedUnitMps: 3.6, SpeedUnitKmh: 1, SpeedUnitMph: 1.609344}

// Kmh returns how many km/h one of the unit is, or zero for no unit.
func (u SpeedUnit) Kmh() float64 { return kmhIn[u] }

var speedUnitNamed = map[string]SpeedUnit{
	"kn": SpeedUnitKn, "knots": SpeedUnitKn, "mps": SpeedUnitMps, "m/s": SpeedUnitMps, "kmh": SpeedUnitKmh, "km/h": SpeedUnitKmh, "mph": SpeedUnitMph,
}

// ParseSpeedUnit returns the unit with a name, or zero for an empty one.
func ParseSpeedUnit(name string) (SpeedUnit, error) {
	if unit, known := speedUnitNamed[strings.ToLower(name)]; known || name == "" {
		return unit, nil
	}
	return 0, errors.New("speed_unit must be kn, mps, kmh or mph")
}

// LoadTimeZone returns the zone with an IANA name, or UTC for an empty one.
func LoadTimeZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local { // which could differ between nodes
		return time.UTC, fmt.Errorf("time_zone: %.60q is not the name of a time zone, such as Europe/Berlin", name)
	}
	return zone, nil
}
