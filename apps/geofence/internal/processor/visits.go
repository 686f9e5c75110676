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

// review moves each visit on by one fix, and returns the zone whose speed limit holds, if any does.
func review(s *step, here geo.Spot, visits []visit) (strictest *zone) {
	arrived := false
	for i := range visits {
		v := &visits[i]
		if v.entered() {
			v.stay(s, here)
		} else {
			v.approach(s, here)
		}
		arrived = arrived || v.event == fleet.EventEntered
	}
	for i := range visits {
		v := &visits[i]
		// Being surely in a neighbour settles any doubt about having left.
		if arrived && v.entered() && !v.inside {
			v.event, v.over = fleet.EventExited, true
		}
		if v.over {
			s.vehicle.Visits().Delete(v.zone.number)
		} else if limit := v.zone.speedLimit; limit > 0 && v.entered() && (strictest == nil || limit < strictest.speedLimit) {
			strictest = v.zone
		}
	}
	for _, event := range orderOfEvents {
		for i := range visits {
			if visits[i].event == event {
				s.raise(event, visits[i].zone.id)
			}
		}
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
func (v *visit) approach(s *step, here geo.Spot) {
	// The doubt is capped, or a poor device could never enter a small zone.
	if v.confirms(v.inside && !v.zone.NearEdge(here, min(s.doubt, v.zone.Depth()))) {
		v.SetEnteredAt(s.at)
		v.event = fleet.EventEntered
	} else if v.over = v.clearlyOutside(s, here); v.over {
		if from, known := v.From().Get(); known && v.zone.Crosses(geo.SpotOf(from), here) {
			v.event = fleet.EventCrossed
		}
	}
}

func (v *visit) stay(s *step, here geo.Spot) {
	if v.over = v.confirms(v.clearlyOutside(s, here)); v.over {
		v.event = fleet.EventExited
	} else if dwell := v.zone.dwell; v.inside && dwell > 0 && !v.Dwelt() && s.at.Sub(v.EnteredAt()) >= dwell {
		v.SetDwelt(true)
		v.event = fleet.EventDwelt
	}
}
