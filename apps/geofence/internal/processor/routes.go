package processor

import (
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
)

type route struct {
	number   uint64
	confirm  uint16
	corridor geo.Corridor
	width    float64
	id       fleet.PlaceID
}

//tandem:derive
func (p *Processor) indexRoute(r fleet.RouteView, deleted bool) {
	slot := fleet.RouteSlot(r.Number())
	p.routes = append(p.routes, make([]route, max(0, slot+1-len(p.routes)))...)
	if !deleted {
		rule := r.Rule()
		p.routes[slot] = route{r.Number(), rule.Confirm, geo.NewCorridor(rule), rule.Corridor, r.ID()}
	} else if p.routes[slot].number == r.Number() {
		p.routes[slot] = route{}
	}
}

// route returns nil for none, or for one that has been removed.
func (p *Processor) route(number uint64) *route {
	if slot := fleet.RouteSlot(number); number != 0 && slot < len(p.routes) && p.routes[slot].number == number {
		return &p.routes[slot]
	}
	return nil
}

func (r *route) watch(s *step) {
	v := s.vehicle
	inside, hint := r.corridor.Locate(s.fix.Position, v.RouteHint())
	v.SetRouteHint(hint)
	disagrees := inside == v.OffRoute() && r.isClear(s, inside)
	if !disagrees && v.RouteStreak() == 0 {
		return
	}
	streak, confirmed := debounce(v.RouteStreak(), disagrees, r.confirm)
	v.SetRouteStreak(streak)
	switch {
	case confirmed && inside:
		v.SetOffRoute(false)
		s.raise(fleet.EventReturned, r.id)
	case confirmed:
		v.SetOffRoute(true)
		s.raise(fleet.EventLeftRoute, r.id)
	}
}

// isClear reports whether the fix is beyond doubt on its side of the corridor's
// edge. The inner half always is, or a poor device could never return.
func (r *route) isClear(s *step, inside bool) bool {
	switch {
	case s.doubt == 0:
		return true
	case inside:
		return r.corridor.Reaches(s.fix.Position, r.width-min(s.doubt, r.width/2))
	}
	return !r.corridor.Reaches(s.fix.Position, r.width+s.doubt)
}
