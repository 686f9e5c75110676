package processor

import (
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

// timeZones has those that have been loaded, by name.
type timeZones map[string]*time.Location

func (z timeZones) get(name string) *time.Location {
	if z[name] == nil {
		z[name], _ = fleet.LoadTimeZone(name) // the master has checked it
	}
	return z[name]
}

// interpret reads a fix's time and speed as its vehicle's definition says, where the device did not say.
func (p *Processor) interpret(m *fleet.Fix, v fleet.Vehicle, now time.Time) {
	device, found := v.Device().Get()
	if found && m.LocalTime {
		m.At = inZone(m.At, p.timeZones.get(device.TimeZone()), now)
	}
	if found && m.AssumedKnots && device.SpeedUnit() != 0 {
		m.Speed.Value = min(m.Speed.Value*float32(device.SpeedUnit().Kmh()/fleet.SpeedUnitKn.Kmh()), fleet.MaxSpeed)
	}
	m.LocalTime = false
	m.AssumedKnots = false
}

// inZone returns when a zone's clocks showed what UTC's show at a time.
// In the hour that comes twice in autumn, that is the later time, unless it has yet to come.
func inZone(clock time.Time, zone *time.Location, now time.Time) time.Time {
	byOffsetAt := func(t time.Time) time.Time {
		_, offset := t.In(zone).Zone()
		return clock.Add(-time.Duration(offset) * time.Second)
	}
	const day = 24 * time.Hour
	earlier, later := byOffsetAt(clock.Add(-day)), byOffsetAt(clock.Add(day))
	isRight := func(t time.Time) bool { return byOffsetAt(t).Equal(t) }
	if isRight(later) && (!isRight(earlier) || later.Sub(now) <= futureTolerance) {
		return later
	}
	return earlier
}
