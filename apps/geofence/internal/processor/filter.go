package processor

import (
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

const (
	// A fix from further ahead would make the true ones after it stale.
	futureTolerance = 5 * time.Minute
	// A fix with no time is taken for a retry if it repeats a position this soon.
	retryWindow = 30 * time.Second
	// A device's accuracy holds for only about two fixes in three.
	accuraciesOfDoubt = 2
)

// admit moves the vehicle to the fix, unless that is to be ignored.
func (s *step) admit() bool {
	m, v := s.fix, s.vehicle
	now, seen := s.tx.Now(), v.SeenAt()
	if s.at, s.from = m.At, v.Position(); m.At.IsZero() {
		s.at = arrival(now, seen, m.Position == s.from)
	} else if m.Stamped && isRetry(m.At, seen, m.Position == s.from) {
		s.at = seen
	}
	switch {
	case m.Position == fleet.Point{}:
		s.ignore(func(i *fleet.Ignored) { i.NoPosition++ })
	case m.Accuracy > s.settings.MaxAccuracy:
		s.ignore(func(i *fleet.Ignored) { i.Inaccurate++ })
	case s.at.Unix()-now.Unix() > int64(futureTolerance/time.Second):
		s.ignore(func(i *fleet.Ignored) { i.Future++ })
	case !s.at.After(seen):
		s.ignore(func(i *fleet.Ignored) { i.Stale++ })
	default:
		s.fromAt = seen
		s.doubt = float64(s.settings.Margin)
		if doubt := accuraciesOfDoubt * m.Accuracy; doubt > s.settings.Margin {
			s.doubt = float64(doubt)
		}
		v.SetFixes(v.Fixes() + 1)
		v.SetSeenAt(s.at)
		v.SetPosition(m.Position)
		return true
	}
	return false
}

// arrival dates a fix that has no time: after the last, unless it is a retry of that.
func arrival(now, seen time.Time, samePosition bool) time.Time {
	switch {
	case isRetry(now, seen, samePosition):
		return seen
	case now.After(seen):
		return now
	}
	return seen.Add(time.Nanosecond)
}

func isRetry(arrived, seen time.Time, samePosition bool) bool {
	return samePosition && arrived.Sub(seen) < retryWindow
}

func (s *step) ignore(count func(*fleet.Ignored)) {
	root := fleet.State(s.tx)
	ignored := root.Ignored()
	count(&ignored)
	root.SetIgnored(ignored)
}
