package processor

import (
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
	"github.com/tandem-platform/tandem/apps/geofence/internal/track"
	"github.com/tandem-platform/tandem/runtime/app"
)

// A parked device may sleep, so a stay can outlast its zone's dwell with no fix to show it. The stay is then
// presumed: when the device repeats its last fix, when it sends nothing, or when it wakes nearby.

const (
	// A pause in a device's fixes is taken for sleep if it is this long, or as long as the dwell.
	sleepAfter = 5 * time.Minute
	// The longest that a device is given to send the fix that it usually would.
	maxGrace = 10 * time.Minute
)

func dwellTimer(tx *app.Tx, id fleet.VehicleID) app.Timer {
	return fleet.Timer(tx, &fleet.CheckDwell{Vehicle: id})
}

// awaitsDwell reports whether the visit is a stay that may yet raise dwelt.
func (v *visit) awaitsDwell() bool { return v.zone.dwell > 0 && v.entered() && !v.Dwelt() }

func (v *visit) dwellDue() time.Time { return v.EnteredAt().Add(v.zone.dwell) }

// markDwelt ends the wait, and reports whether to raise the alert. A rehearsal leaves out the one that was presumed.
func (v *visit) markDwelt(s *step) bool {
	v.SetDwelt(true)
	if s.rehearsal == nil {
		return true
	}
	presumed, found := s.rehearsal.actual.Presumed().Get()
	return !found || presumed.Zone() != v.zone.number || presumed.EnteredAt().UnixMilli() != v.EnteredAt().UnixMilli()
}

// raisePresumed raises dwelt at the time when it fell due, at the vehicle's last known position in the zone.
func (v *visit) raisePresumed(s *step, position fleet.Point) {
	if v.markDwelt(s) && v.zone.isInForce(v.dwellDue()) {
		s.emit(&fleet.Alert{At: v.dwellDue(), Event: fleet.EventDwelt, Place: v.zone.id, Position: position})
	}
}

// presumeSleep raises dwelt for a stay that the step's fix may end, if the vehicle cannot have left sooner.
func (v *visit) presumeSleep(s *step) {
	if !v.awaitsDwell() || v.inside || s.at.Sub(s.fromAt) < min(sleepAfter, v.zone.dwell) || s.vehicle.Speed() > track.ParkedKmh {
		return
	}
	if !v.dwellDue().After(track.LeftAt(s.at, geo.Distance(s.from, s.fix.Position))) && v.zone.Contains(geo.SpotOf(s.from)) {
		v.raisePresumed(s, s.from)
	}
}

// presumeStay takes the vehicle to have stayed where it is until some time.
func (zs *zones) presumeStay(s *step, until time.Time) {
	position := s.vehicle.Position()
	visits := zs.gatherVisits(s, geo.SpotOf(position))
	for i := range visits {
		if v := &visits[i]; v.inside && v.awaitsDwell() && !v.dwellDue().After(until) {
			presumed, _ := s.vehicle.Presumed().GetOrAdd()
			presumed.SetZone(v.zone.number)
			presumed.SetEnteredAt(v.EnteredAt())
			v.raisePresumed(s, position)
		}
	}
}

// nextDwell returns when the first of some stays will have lasted its zone's dwell, or zero.
func nextDwell(visits []visit) (due time.Time) {
	for i := range visits {
		if v := &visits[i]; !v.over && v.inside && v.awaitsDwell() && (due.IsZero() || v.dwellDue().Before(due)) {
			due = v.dwellDue()
		}
	}
	return due
}

// awaitDwell sets the timer for a vehicle that may be parked now. An old fix says nothing of now.
func (s *step) awaitDwell(visits []visit) {
	timer, due := dwellTimer(s.tx, s.vehicle.ID()), nextDwell(visits)
	if due.IsZero() || s.fix.Speed.Value > track.ParkedKmh || s.tx.Now().Sub(s.at) > futureTolerance {
		timer.Cancel()
		return
	}
	var grace time.Duration
	if !s.fromAt.IsZero() {
		grace = 2 * min(s.at.Sub(s.fromAt), maxGrace/2)
	}
	timer.After(max(due.Sub(s.at), grace))
}

//tandem:handler
func (p *Processor) onCheckDwell(tx *app.Tx, m *fleet.CheckDwell) error {
	v, _ := fleet.State(tx).Vehicles().Get(m.Vehicle) // its removal cancels the timer
	var s step
	s.begin(tx, v)
	p.zones.presumeStay(&s, tx.Now())
	if due := nextDwell(p.zones.visits); !due.IsZero() {
		dwellTimer(tx, m.Vehicle).At(due)
	}
	return nil
}
