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
	turns [16]turn // of the next fixes, whose points are being prefetched
}

// Source starts at the plan's first fix.
func (p *Plan) Source(audit *Audit) *Source {
	s := &Source{plan: p, audit: audit}
	for i := range s.turns {
		s.turns[i] = p.turnOf(uint64(i))
	}
	return s
}

// Next returns the next fix, which is valid until the next call, and its
// vehicle's number. Its time is due, or just enough later to be the newest yet.
func (s *Source) Next(due time.Time) (fix *Fix, vehicle uint64) {
	if due = due.Round(0); !due.After(s.fix.At) {
		due = s.fix.At.Add(time.Nanosecond)
	}
	s.fix.At = due
	ahead := uint64(len(s.turns))
	t := &s.turns[s.count%ahead]
	vehicle = t.vehicle
	if event := s.plan.fill(&s.fix, s.count, t); event != 0 {
		s.audit.expect(&s.fix, event)
	}
	*t = s.plan.turnOf(s.count + ahead)
	prefetch.Value(t.edge)
	s.count++
	return &s.fix, vehicle
}

// Count returns how many fixes it has made.
func (s *Source) Count() uint64 { return s.count }
