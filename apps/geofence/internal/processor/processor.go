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

// Processor is the app's handlers. Its fields are derived from the state, on both nodes, or are scratch space.
type Processor struct {
	routes    []route // by slot
	zones     zones
	timeZones timeZones
	records   bool // there is a recorder
	page      fleet.VehiclePage
}

// New returns the handlers of a processor that has no recorder. It keeps no tracks, and so ignores late fixes.
func New() *Processor {
	return &Processor{zones: zones{byNumber: map[uint64]*zone{}}, timeZones: timeZones{}}
}

// NewRecording returns the handlers of a processor that has a recorder.
func NewRecording() *Processor {
	p := New()
	p.records = true
	return p
}

// step is a vehicle's move to a new fix.
type step struct {
	tx       *app.Tx
	vehicle  fleet.Vehicle
	fix      *fleet.Fix
	settings fleet.Settings // with the vehicle's own limits in place of the fleet's

	at     time.Time
	from   fleet.Point
	fromAt time.Time // of the last fix; zero if this is the first

	// A fix that is nearer to an edge than this, in metres, is on neither side.
	doubt float64

	// If it is set, the vehicle is a stand-in, and its alerts are only collected.
	rehearsal *rehearsal
}

// begin prepares a step of a vehicle, from where that is now.
func (s *step) begin(tx *app.Tx, vehicle fleet.Vehicle) {
	s.tx = tx
	s.vehicle = vehicle
	s.settings = fleet.State(tx).Settings()
	applyLimits(tx, vehicle, &s.settings)
	s.from = vehicle.Position()
	s.fromAt = vehicle.SeenAt()
}

//tandem:handler
func (p *Processor) onFix(tx *app.Tx, m *fleet.Fix) error {
	vehicle, found := fleet.State(tx).Vehicles().Get(m.Vehicle)
	if !found {
		return fmt.Errorf("%w %q", fleet.ErrNoVehicle, m.Vehicle)
	}
	if m.LocalTime || m.AssumedKnots {
		p.interpret(m, vehicle, tx.Now())
	}
	err := m.Check()
	if err != nil {
		return err
	}
	var s step // a literal would be built aside and then copied
	s.begin(tx, vehicle)
	s.fix = m
	if !p.admit(&s) {
		return nil
	}
	s.hear()
	lastRoute := vehicle.RouteNumber()
	if m.NamesRoute() {
		p.assign(&s)
	}
	if p.records {
		record(&s, lastRoute)
	} else if vehicle.TailLen() > 0 { // there used to be a recorder
		sendTail(tx, vehicle)
	}
	err = p.move(&s)
	if m.HeldFor > 0 {
		p.zones.presumeStay(&s, s.at.Add(m.HeldFor))
	}
	return err
}

// assign puts the vehicle on the route that its fix names.
func (p *Processor) assign(s *step) {
	if route := p.route(s.vehicle.RouteNumber()); route == nil || route.id != s.fix.Route {
		s.vehicle.Assign(s.tx, s.fix.Route)
	}
}

// move takes the vehicle to the fix, and applies the rules.
func (p *Processor) move(s *step) error {
	// A device's accuracy holds for only about two fixes in three.
	const accuraciesOfDoubt = 2
	s.doubt = float64(s.settings.Margin)
	if doubt := accuraciesOfDoubt * s.fix.Accuracy; doubt > s.settings.Margin {
		s.doubt = float64(doubt)
	}
	v := s.vehicle
	v.SetFixes(v.Fixes() + 1)
	v.SetSeenAt(s.at)
	v.SetPosition(s.fix.Position)
	if route := p.route(v.RouteNumber()); route != nil {
		route.watch(s)
	}
	strictest, err := p.zones.watch(s)
	s.watchSpeed(strictest)
	return err
}

//tandem:prefetch
func (p *Processor) prefetchFix(m *fleet.Fix, vehicle fleet.VehicleView) {
	if route := p.route(vehicle.RouteNumber()); route != nil {
		route.corridor.Prefetch(vehicle.RouteHint())
	}
	if p.records {
		vehicle.PrefetchTail()
	}
	if len(p.zones.byNumber) > 0 {
		p.zones.scout.Add(&p.zones.index, vehicle.Position(), m.Position)
	}
}

// raise raises an alert with the time and the position of the step's fix.
func (s *step) raise(event fleet.Event, place fleet.PlaceID) {
	s.emit(&fleet.Alert{At: s.at, Event: event, Place: place, Position: s.fix.Position})
}

func (s *step) emit(alert *fleet.Alert) {
	if s.rehearsal != nil {
		s.rehearsal.collect(alert)
		return
	}
	raise(s.tx, s.vehicle, alert)
}

func raise(tx *app.Tx, vehicle fleet.Vehicle, alert *fleet.Alert) {
	root := fleet.State(tx)
	m := fleet.Raise{Alert: *alert}
	m.Alert.Number = root.LastAlert() + 1
	m.Alert.Vehicle = vehicle.ID()
	m.Alert.Groups = groupsOf(vehicle)
	root.SetLastAlert(m.Alert.Number)
	fleet.Alerts.Send(tx, &m)
}

// debounce counts the fixes running that disagree with what is held to be so,
// and reports when there have been enough to believe them.
func debounce(streak uint16, disagrees bool, confirm uint16) (next uint16, confirmed bool) {
	if !disagrees || streak+1 >= confirm {
		return 0, disagrees
	}
	return streak + 1, false
}
