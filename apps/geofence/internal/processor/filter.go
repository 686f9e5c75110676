package processor

import (
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/app"
)

const (
	// A fix from further ahead would make the true ones after it late.
	futureTolerance = 5 * time.Minute
	// A fix that is further behind its vehicle's last comes of a wrong clock, not of a dead spot.
	pastTolerance = 30 * 24 * time.Hour
	// A fix with no time that repeats a position this soon does not even show that the vehicle has stayed.
	retryWindow = 30 * time.Second
	// A device that gives more positions for one time has a clock that has stopped.
	maxInInstant = 64
)

// admit dates the fix, and reports whether it moves the vehicle. If it does not, admit has dealt with it.
func (p *Processor) admit(s *step) bool {
	m, now := s.fix, s.tx.Now()
	s.at = m.At
	if m.At.IsZero() {
		s.at = latest(now, s.fromAt.Add(time.Nanosecond))
	}
	switch {
	case m.Unreadable:
		s.ignore(fleet.ReasonUnreadable)
	case m.Position == fleet.Point{}:
		s.ignore(fleet.ReasonNoPosition)
	case m.Accuracy > s.settings.MaxAccuracy:
		s.ignore(fleet.ReasonInaccurate)
	case s.at.Unix()-now.Unix() > int64(futureTolerance/time.Second):
		s.ignore(fleet.ReasonFuture)
	case (m.At.IsZero() || m.Stamped) && m.Position == s.from:
		p.stay(s, s.at)
		if s.at.Sub(s.fromAt) >= retryWindow {
			sendTail(s.tx, s.vehicle)
			s.vehicle.SetSeenAt(s.at)
		}
	case s.at.After(s.fromAt), s.at.Equal(s.fromAt) && s.isNewInInstant():
		return true
	case m.HeldFor > 0 && m.Position == s.from:
		p.stay(s, s.at.Add(m.HeldFor))
	case s.fromAt.Sub(s.at) > pastTolerance:
		s.ignore(fleet.ReasonPast)
	case s.at.Equal(s.fromAt) || !p.records:
		s.ignore(fleet.ReasonStale)
	default:
		s.lengthenRun(fleet.ReasonStale)
		p.addLate(s)
	}
	return false
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// stay takes a repeat as word that the vehicle is still where it was, at some time.
func (p *Processor) stay(s *step, until time.Time) {
	count(s.tx, s.vehicle, fleet.ReasonStale.Times(1))
	s.hear()
	p.zones.presumeStay(s, until)
}

// isNewInInstant reports whether a fix with the time of the last has a position that no fix of that time has had.
func (s *step) isNewInInstant() bool {
	if s.fix.Position == s.from {
		return false
	}
	instant, _ := s.vehicle.Instant().GetOrAdd()
	positions := instant.Positions()
	if !instant.At().Equal(s.at) {
		instant.SetAt(s.at)
		positions.Clear()
	}
	for _, position := range positions.All() {
		if position == s.fix.Position {
			return false
		}
	}
	if positions.Len() == maxInInstant {
		return false
	}
	positions.Append(s.from)
	return true
}

func (s *step) ignore(reason fleet.Reason) {
	count(s.tx, s.vehicle, reason.Times(1))
	s.lengthenRun(reason)
}

func count(tx *app.Tx, v fleet.Vehicle, ignored fleet.Ignored) {
	root := fleet.State(tx)
	root.SetIgnored(root.Ignored().Plus(ignored))
	tally, _ := v.Tally().GetOrAdd()
	tally.SetIgnored(tally.Ignored().Plus(ignored))
}

// lengthenRun notes a fix that has not moved its vehicle, and raises one alert for a run of them.
func (s *step) lengthenRun(reason fleet.Reason) {
	v, now := s.vehicle, s.tx.Now()
	tally, _ := v.Tally().GetOrAdd()
	if tally.RunLength() == 0 || !tally.RunAfter().Equal(s.fromAt) {
		tally.SetRunAfter(s.fromAt)
		tally.SetRunLength(0)
		tally.SetRunReason(0)
		tally.SetRunRaised(false)
		tally.SetRunBegan(now)
	}
	// Retries and buffers are usual. They are trouble only if nothing else comes for long.
	const staleFor = 10 * time.Minute
	if reason == fleet.ReasonStale && now.Sub(tally.RunBegan()) < staleFor {
		tally.SetRunLength(max(tally.RunLength(), 1))
		return
	}
	tally.SetRunLength(tally.RunLength() + 1)
	tally.SetRunReason(reason)
	if !tally.RunRaised() && tally.RunLength() >= runToRaise(reason) {
		tally.SetRunRaised(true)
		raise(s.tx, v, &fleet.Alert{At: now, Event: fleet.EventIgnored, Reason: reason, Position: s.from})
	}
	reviseVigil(s.tx, v) // so that a vehicle whose every fix is ignored falls silent too
}

// runToRaise allows more of what a poor signal causes, than of what only a device's settings do.
func runToRaise(reason fleet.Reason) uint64 {
	if reason == fleet.ReasonFuture || reason == fleet.ReasonPast || reason == fleet.ReasonUnreadable {
		return 3
	}
	return 5
}
