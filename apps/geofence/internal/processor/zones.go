package processor

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/golang/geo/s2"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
	"github.com/tandem-platform/tandem/apps/geofence/internal/hours"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/state"
)

const (
	maxVisits = 1000
	// A longer jump says little about the way that was taken.
	maxCrossingMetres = 200e3
)

type zone struct {
	geo.Zone
	number     uint64
	confirm    uint16
	speedLimit float32
	dwell      time.Duration
	scope      *scope // nil if it applies to every vehicle at all times
	id         fleet.PlaceID
	bound      s2.Rect
}

type scope struct {
	groups   []fleet.GroupID
	hours    hours.Week
	timeZone *time.Location // nil if there are no hours
}

func (p *Processor) scopeOf(rule *fleet.ZoneRule) *scope {
	if len(rule.Groups) == 0 && rule.Hours == "" {
		return nil
	}
	s := &scope{groups: rule.Groups}
	if rule.Hours != "" {
		s.hours, _ = hours.Parse(rule.Hours) // the master has checked them
		s.timeZone = p.timeZones.get(rule.TimeZone)
	}
	return s
}

type zones struct {
	index        geo.Index[*zone]
	byNumber     map[uint64]*zone
	longestDwell time.Duration // of any zone since the node started

	scout geo.Scout[*zone]

	// Scratch, so that a fix allocates nothing.
	near   []*zone
	visits []visit
}

//tandem:derive
func (p *Processor) indexZone(view fleet.ZoneView, deleted bool) {
	zs := &p.zones
	if old := zs.byNumber[view.Number()]; old != nil {
		zs.index.Remove(old, old.bound)
		delete(zs.byNumber, old.number)
		zs.near = zs.near[:0]
	}
	if !deleted {
		rule := view.Rule()
		z := &zone{Zone: geo.NewZone(rule), number: view.Number(), confirm: rule.Confirm, speedLimit: rule.SpeedLimit, dwell: rule.Dwell, id: view.ID()}
		z.scope = p.scopeOf(&rule)
		z.bound = z.Bound()
		zs.byNumber[z.number] = z
		zs.longestDwell = max(zs.longestDwell, z.dwell)
		zs.index.Add(z, z.bound)
	}
}

// prefetch loads the zones that the coming fixes are near, and then their polygons. It has work only for the first of those fixes.
func (zs *zones) prefetch() {
	zs.near = zs.scout.Finish(zs.near[:0])
	for _, z := range zs.near {
		app.Prefetch(z)
	}
	for _, z := range zs.near {
		z.Prefetch()
	}
}

// withNumber returns nil for a zone that has been removed. Most visits are to zones that the search has just found.
func (zs *zones) withNumber(number uint64) *zone {
	i, found := slices.BinarySearchFunc(zs.near, number, func(z *zone, number uint64) int { return cmp.Compare(z.number, number) })
	if found {
		return zs.near[i]
	}
	return zs.byNumber[number]
}

// watch raises a step's alerts about zones. It returns the zone with the lowest
// speed limit among those that the vehicle is now in, if any has one.
func (zs *zones) watch(s *step) (strictest *zone, err error) {
	if len(zs.byNumber) == 0 {
		return nil, nil
	}
	zs.prefetch()
	from, travelled := s.way()
	zs.near = zs.index.AppendNear(zs.near[:0], from, s.fix.Position)
	if len(zs.near) == 0 && s.vehicle.Visits().Len() == 0 {
		return nil, nil
	}
	here := geo.SpotOf(s.fix.Position)
	zs.beginVisits(s, here, travelled)
	if count := s.vehicle.Visits().Len(); count > maxVisits {
		return nil, fmt.Errorf("the fix touches %d zones, over the limit of %d", count, maxVisits)
	}
	return advance(s, here, zs.gatherVisits(s, here)), nil
}

// way returns where the vehicle has come from, if it can be taken to have come straight.
func (s *step) way() (from fleet.Point, travelled bool) {
	const surelyNearDegrees = 1
	to := s.fix.Position
	near := math.Abs(to.Lat-s.from.Lat) < surelyNearDegrees && math.Abs(to.Lon-s.from.Lon) < surelyNearDegrees
	if !s.fromAt.IsZero() && !s.at.After(s.fromAt.Add(s.settings.MaxGap)) && (near || geo.Distance(s.from, to) <= maxCrossingMetres) {
		return s.from, true
	}
	return to, false
}

// beginVisits gives the vehicle a visit to each zone that its way touches.
func (zs *zones) beginVisits(s *step, here geo.Spot, travelled bool) {
	slices.SortFunc(zs.near, func(a, b *zone) int { return cmp.Compare(a.number, b.number) })
	var before geo.Spot
	if travelled && len(zs.near) > 0 {
		before = geo.SpotOf(s.from)
	}
	zs.near = slices.Compact(zs.near)
	for _, z := range zs.near {
		if _, visiting := s.vehicle.Visits().Get(z.number); visiting || !z.appliesTo(s.vehicle) {
			continue
		}
		inside := z.Contains(here)
		if !inside && (!travelled || !z.Crosses(before, here)) {
			continue
		}
		visit, _ := s.vehicle.Visits().GetOrAdd(z.number)
		if travelled && !z.Contains(before) { // it is, if the zone is newer than the last fix
			visit.SetFrom(state.Some(s.from))
			visit.SetPierced(!inside && !z.NearEdge(before, s.doubt))
		}
	}
}

// gatherVisits returns the vehicle's visits in the order in which their zones
// were defined, and ends those to zones that have been removed or no longer apply.
func (zs *zones) gatherVisits(s *step, here geo.Spot) []visit {
	zs.visits = zs.visits[:0]
	for number, kept := range s.vehicle.Visits().All() {
		if z := zs.withNumber(number); z != nil && z.appliesTo(s.vehicle) {
			zs.visits = append(zs.visits, visit{Visit: kept, zone: z, inside: z.Contains(here)})
		} else {
			s.vehicle.Visits().Delete(number)
		}
	}
	slices.SortFunc(zs.visits, func(a, b visit) int { return cmp.Compare(a.zone.number, b.zone.number) })
	return zs.visits
}
