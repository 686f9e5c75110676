package processor

import (
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
)

// A vehicle that hovers at its limit has not slowed until it is down to this share of it.
const slowedShare = 0.95

// watchSpeed applies the lower of the vehicle's limit and a zone's, if it is in one.
func (s *step) watchSpeed(strictest *zone) {
	v := s.vehicle
	limit := s.settings.SpeedLimit
	if strictest != nil && (limit == 0 || strictest.speedLimit < limit) {
		limit = strictest.speedLimit
	} else {
		strictest = nil
	}
	speed, given := s.fix.Speed.Get()
	var slack float32
	watched := limit > 0 || v.Speeding()
	if watched && given {
		speed = max(speed, s.provedSpeed(speed, limit))
	} else if watched {
		var known bool
		if speed, slack, known = s.averageSpeed(); !known {
			return
		}
	}
	v.SetSpeed(speed)
	if !watched && v.SpeedStreak() == 0 {
		return
	}
	event, disagrees := fleet.EventSpeeding, limit > 0 && speed-slack > limit
	if v.Speeding() {
		event, disagrees = fleet.EventSlowed, limit == 0 || speed+slack <= slowedShare*limit
	}
	streak, confirmed := debounce(v.SpeedStreak(), disagrees, s.settings.ConfirmSpeed)
	v.SetSpeedStreak(streak)
	if !confirmed {
		return
	}
	alert := fleet.Alert{At: s.at, Event: event, Speed: speed, Position: s.fix.Position}
	if strictest != nil {
		alert.Place = strictest.id
	}
	v.SetSpeeding(event == fleet.EventSpeeding)
	s.emit(&alert)
}

// averageSpeed is for a device that gives none. It waits for a stretch that is
// long enough for the doubt at its two ends to matter little, and says how much that is.
func (s *step) averageSpeed() (kmh, slack float32, known bool) {
	const mostSlack = 5
	if s.fix.At.IsZero() {
		return 0, 0, false
	}
	pace, added := s.vehicle.Pace().GetOrAdd()
	if elapsed := s.at.Sub(pace.At()); !added {
		over := func(metres float64) float32 { return float32(metres / 1000 / elapsed.Hours()) }
		kmh, slack = over(geo.Distance(pace.Position(), s.fix.Position)), over(pace.Doubt()+s.doubt)
		if elapsed < time.Second || slack > mostSlack {
			return 0, 0, false
		}
	}
	s.beginStretch(pace)
	return kmh, slack, !added
}

func (s *step) beginStretch(pace fleet.Pace) {
	pace.SetPosition(s.fix.Position)
	pace.SetAt(s.at)
	pace.SetDoubt(s.doubt)
}

// provedSpeed is for a device that gives its speed, perhaps in another unit or wrongly. It returns the least that the
// vehicle must have averaged over its last stretch, if that is over the limit and over all that the device gave; or else zero.
func (s *step) provedSpeed(claimed, limit float32) float32 {
	const (
		leastStretch = 10 * time.Second
		leastDoubt   = 25  // metres
		teleportKmh  = 400 // which is taken for a fault of the position
	)
	if s.fix.At.IsZero() {
		return 0
	}
	pace, added := s.vehicle.Pace().GetOrAdd()
	claimedMost := max(claimed, pace.Claimed())
	elapsed := s.at.Sub(pace.At())
	switch {
	case added, limit != pace.Limit(), pace.At().Before(s.fromAt.Add(-leastStretch)): // the limit has not held throughout
		pace.SetProved(0)
	case elapsed < leastStretch:
		pace.SetClaimed(claimedMost)
		return pace.Proved()
	default:
		metres := geo.Distance(pace.Position(), s.fix.Position) - max(pace.Doubt(), leastDoubt) - max(s.doubt, leastDoubt)
		least := float32(metres / 1000 / elapsed.Hours())
		if least <= claimedMost || least <= slowedShare*limit || least > teleportKmh {
			least = 0
		}
		pace.SetProved(least)
	}
	s.beginStretch(pace)
	pace.SetLimit(limit)
	pace.SetClaimed(claimed)
	return pace.Proved()
}
