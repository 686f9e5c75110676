// Package workload is the geofencing demo's job: a simulated fleet, its fixes,
// and an audit of the alerts that they must raise.
//
// It is exported so that the benchmarks can give other systems the same job;
// apps have no need of it.
package workload

import (
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
	"github.com/tandem-platform/tandem/internal/load"
	"github.com/tandem-platform/tandem/internal/prefetch"
)

// The app's own types, for programs that cannot import them.
type (
	// Fix is a vehicle's report of where it was.
	Fix = fleet.Fix
	// Point is a place, in degrees.
	Point = fleet.Point
	// Rule is what it means to follow a route.
	Rule = fleet.RouteRule
	// Event is what an alert says.
	Event = fleet.Event
	// Corridor is a rule, indexed.
	Corridor = geo.Corridor
)

// The events.
const (
	LeftRoute = fleet.EventLeftRoute
	Returned  = fleet.EventReturned
)

// The names of the two latencies in a histogram log.
const (
	AckSeries   = "update-to-ack"
	AlertSeries = "update-to-alert"
)

// NewCorridor indexes a route's rule as the processor does.
func NewCorridor(rule Rule) Corridor { return geo.NewCorridor(rule) }

// Warmup returns the runs that come before a timed one, or none if duration is 0.
// The first is a fix from every vehicle: at a low rate, a large fleet would
// otherwise never reach its second fixes, and so never raise an alert.
func Warmup(vehicles int, rate float64, duration time.Duration) []*load.Run {
	if duration == 0 {
		return nil
	}
	return []*load.Run{load.NewCountedRun(uint64(vehicles)), load.NewRun(rate, duration)}
}

// Source makes a plan's fixes, in order, and tells an audit which alerts to expect.
type Source struct {
	plan  *Plan
	audit *Audit
	count uint64
	fix   Fix
	nanos int64    // the last fix's time
	turns [32]turn // of the next fixes, whose points have been prefetched
	burst prefetch.Burst
}

// Source starts at the plan's first fix.
func (p *Plan) Source(audit *Audit) *Source { return &Source{plan: p, audit: audit} }

// Next returns the next fix, which is valid until the next call, and its
// vehicle's number. Its time is due, or just enough later to be the newest yet.
func (s *Source) Next(due time.Time) (fix *Fix, vehicle uint64) {
	s.nanos = max(due.UnixNano(), s.nanos+1)
	s.fix.At = time.Unix(0, s.nanos)
	at := s.count % uint64(len(s.turns))
	if at == 0 {
		s.planTurns()
	}
	t := &s.turns[at]
	if event := s.plan.fill(&s.fix, s.count, t); event != 0 {
		s.audit.expect(&s.fix, event)
	}
	s.count++
	return &s.fix, t.vehicle
}

func (s *Source) planTurns() {
	for i := range s.turns {
		s.turns[i] = s.plan.turnOf(s.count + uint64(i))
		prefetch.Add(&s.burst, s.turns[i].edge)
	}
	s.burst.Issue()
}

// Count returns how many fixes it has made.
func (s *Source) Count() uint64 { return s.count }
