package processor

import (
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
)

// visit is a fleet.Visit, and what the fix makes of it.
type visit struct {
	fleet.Visit
	zone   *zone
	inside bool        // by geometry alone
	event  fleet.Event // zero for none
	over   bool
}

// A vehicle leaves one zone before it passes another, and that before it comes to a third.
var orderOfEvents = [...]fleet.Event{fleet.EventExited, fleet.EventCrossed, fleet.EventEntered, fleet.EventDwelt}

// departure is how far an exit has got that has not been raised. Entries wait for it, so that they come after it.
type departure int

const (
	noDeparture departure = iota
	doubtful              // the fix is outside, but not clearly
	unconfirmed
)

// advance moves each visit on by one fix, and returns the zone whose speed limit holds, if any does.
func advance(s *step, here geo.Spot, visits []visit) (strictest *zone) {
	var leaving departure
	watchesDwell := false
	for i := range visits {
		v := &visits[i]
		watchesDwell = watchesDwell || v.zone.dwell > 0 && !v.Dwelt()
		if v.entered() {
			v.presumeSleep(s)
			leaving = max(leaving, v.stay(s, here))
		}
	}
	for i := range visits {
		v := &visits[i]
		if !v.entered() {
			v.approach(s, here, leaving)
		}
		if v.over {
			s.vehicle.Visits().Delete(v.zone.number)
		} else if limit := v.zone.speedLimit; limit > 0 && v.entered() && v.zone.isInForce(s.at) && (strictest == nil || limit < strictest.speedLimit) {
			strictest = v.zone
		}
	}
	for _, event := range orderOfEvents {
		for i := range visits {
			if v := &visits[i]; v.event == event && v.zone.isInForce(s.at) {
				s.raise(event, v.zone.id)
			}
		}
	}
	if watchesDwell && s.rehearsal == nil {
		s.awaitDwell(visits)
	}
	return strictest
}

func (v *visit) entered() bool { return !v.EnteredAt().IsZero() }

func (v *visit) clearlyOutside(s *step, here geo.Spot) bool {
	return !v.inside && !v.zone.NearEdge(here, s.doubt)
}

func (v *visit) confirms(disagrees bool) bool {
	streak, confirmed := debounce(v.Streak(), disagrees, v.zone.confirm)
	v.SetStreak(streak)
	return confirmed
}

// approach judges a visit that is no entry yet. If it never becomes one, it is a
// crossing when the vehicle ends up beyond the zone, and noise when it does not.
func (v *visit) approach(s *step, here geo.Spot, leaving departure) {
	if v.confirms(v.clearlyInside(s, here, leaving)) {
		if leaving == unconfirmed {
			v.SetStreak(max(v.zone.confirm, 1) - 1)
			return
		}
		v.SetEnteredAt(s.at)
		v.event = fleet.EventEntered
	} else if v.over = v.clearlyOutside(s, here); v.over {
		_, travelled := s.way()
		if from, known := v.From().Get(); v.Pierced() || known && travelled && v.zone.Crosses(geo.SpotOf(from), here) {
			v.event = fleet.EventCrossed
		}
	}
}

// clearlyInside caps the doubt, or a poor device could never enter a small zone.
// It does not while the vehicle may still be next door, or it would flap between the two.
func (v *visit) clearlyInside(s *step, here geo.Spot, leaving departure) bool {
	return v.inside && (!v.zone.NearEdge(here, s.doubt) || leaving != doubtful && !v.zone.NearEdge(here, v.zone.Depth(here)))
}

func (v *visit) stay(s *step, here geo.Spot) departure {
	outside := v.clearlyOutside(s, here)
	switch v.over = v.confirms(outside); {
	case v.over:
		v.event = fleet.EventExited
	case outside:
		return unconfirmed
	case !v.inside:
		return doubtful
	case v.awaitsDwell() && !s.at.Before(v.dwellDue()) && v.markDwelt(s):
		v.event = fleet.EventDwelt
	}
	return noDeparture
}
