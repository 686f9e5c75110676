// Package processor is the event processor: it follows each vehicle's fixes,
// and raises alerts about its route, the zones, its speed and its silence.
package processor

import (
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/app"
)

//go:generate go tool tandem gen

// Processor is the app's handlers. Its fields are derived from the state, on both nodes.
type Processor struct {
	routes []route // by slot
	zones  zones
	page   fleet.VehiclePage // scratch
}

// New returns the handlers.
func New() *Processor { return &Processor{zones: zones{byNumber: map[uint64]*zone{}}} }

// step is a vehicle's move to a new fix.
type step struct {
	tx       *app.Tx
	vehicle  fleet.Vehicle
	fix      *fleet.Fix
	settings fleet.Settings

	at     time.Time
	from   fleet.Point
	fromAt time.Time // of the last fix; zero if this is the first

	// A fix that is nearer to an edge than this, in metres, is on neither side.
	doubt float64
}

//tandem:handler
func (p *Processor) onFix(tx *app.Tx, m *fleet.Fix) error {
	root := fleet.State(tx)
	vehicle, found := root.Vehicles().Get(m.Vehicle)
	if !found {
		return fmt.Errorf("%w %q", fleet.ErrNoVehicle, m.Vehicle)
	} else if err := m.Check(); err != nil {
		return err
	}
	var s step // a literal would be built aside and then copied
	s.tx = tx
	s.vehicle = vehicle
	s.fix = m
	s.settings = root.Settings()
	s.hear()
	if !s.admit() {
		return nil
	}
	route := p.route(vehicle.RouteNumber())
	if m.NamesRoute() && (route == nil || route.id != m.Route) {
		vehicle.Assign(tx, m.Route)
		route = p.route(vehicle.RouteNumber())
	}
	if route != nil {
		route.watch(&s)
	}
	strictest, err := p.zones.watch(&s)
	s.watchSpeed(strictest)
	return err
}

//tandem:prefetch
func (p *Processor) prefetchFix(m *fleet.Fix, vehicle fleet.VehicleView) {
	if route := p.route(vehicle.RouteNumber()); route != nil {
		route.corridor.Prefetch(vehicle.RouteHint())
	}
	if len(p.zones.byNumber) > 0 {
		p.zones.prefetch(vehicle.Position(), m.Position)
	}
}

func (s *step) raise(event fleet.Event, place fleet.PlaceID) {
	raise(s.tx, s.vehicle, fleet.Alert{At: s.at, Event: event, Place: place})
}

func raise(tx *app.Tx, vehicle fleet.Vehicle, alert fleet.Alert) {
	root := fleet.State(tx)
	alert.Number, alert.Vehicle, alert.Position = root.LastAlert()+1, vehicle.ID(), vehicle.Position()
	root.SetLastAlert(alert.Number)
	fleet.Alerts.Send(tx, &fleet.Raise{Alert: alert})
}

// debounce counts the fixes running that disagree with what is held to be so,
// and reports when there have been enough to believe them.
func debounce(streak uint16, disagrees bool, confirm uint16) (next uint16, confirmed bool) {
	if !disagrees || streak+1 >= confirm {
		return 0, disagrees
	}
	return streak + 1, false
}
