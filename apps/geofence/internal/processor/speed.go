package processor

import (
	"cmp"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
)

// A vehicle that hovers at its limit has not slowed until it is down to this share of it.
const slowedShare = 0.95

// watchSpeed applies the lower of the vehicle's limit and a zone's, if it is in one.
func (s *step) watchSpeed(strictest *zone) {
	v := s.vehicle
	limit := cmp.Or(v.SpeedLimit(), s.settings.SpeedLimit)
	if strictest != nil && (limit == 0 || strictest.speedLimit < limit) {
		limit = strictest.speedLimit
	} else {
		strictest = nil
	}
	speed, known := s.fix.Speed.Get()
	if !known && (limit > 0 || v.Speeding()) {
		speed, known = s.leastSpeed()
	}
	if v.SetSpeed(speed); !known {
		return
	}
	event, disagrees := fleet.EventSpeeding, limit > 0 && speed > limit
	if v.Speeding() {
		event, disagrees = fleet.EventSlowed, limit == 0 || speed <= slowedShare*limit
	}
	streak, confirmed := debounce(v.SpeedStreak(), disagrees, s.settings.ConfirmSpeed)
	if v.SetSpeedStreak(streak); !confirmed {
		return
	}
	alert := fleet.Alert{At: s.at, Event: event, Speed: speed}
	if strictest != nil {
		alert.Place = strictest.id
	}
	v.SetSpeeding(event == fleet.EventSpeeding)
	raise(s.tx, v, alert)
}

// leastSpeed is for a device that gives none: the slowest that explains the step, allowing for doubt.
func (s *step) leastSpeed() (kmh float32, known bool) {
	if s.fix.At.IsZero() || s.elapsed < time.Second {
		return 0, false
	}
	return float32(max(0, geo.Distance(s.from, s.fix.Position)-s.doubt) / 1000 / s.elapsed.Hours()), true
}
