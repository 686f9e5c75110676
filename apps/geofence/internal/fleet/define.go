package fleet

import (
	"fmt"

	"github.com/tandem-platform/tandem/runtime/app"
)

// The master and the processor carry out each definition alike, with these methods.

// RouteSlot returns the part of a route's number that is small enough to index
// a slice. A removed route's slot is used again, under another number.
func RouteSlot(number uint64) int { return int(uint32(number)) }

// Apply carries out the definition.
func (m *DefineRoute) Apply(tx *app.Tx) *Outcome {
	fleet := State(tx)
	route, added := fleet.Routes().GetOrAdd(m.ID)
	if added {
		number, spare := fleet.SpareRouteNumbers().Pop()
		if !spare {
			number = uint64(fleet.Routes().Len())
		}
		route.SetNumber(number)
	}
	route.SetRule(m.Rule)
	fleet.SetPlacesVersion(fleet.PlacesVersion() + 1)
	return &Outcome{Existed: !added}
}

// Apply carries out the removal. Vehicles keep the route's number, which no route will have again.
func (m *RemoveRoute) Apply(tx *app.Tx) *Outcome {
	fleet := State(tx)
	route, existed := fleet.Routes().Get(m.ID)
	if existed {
		fleet.SpareRouteNumbers().Push(route.Number() + 1<<32)
		fleet.Routes().Delete(m.ID)
		fleet.SetPlacesVersion(fleet.PlacesVersion() + 1)
	}
	return &Outcome{Existed: existed}
}

// Apply carries out the definition.
func (m *DefineZone) Apply(tx *app.Tx) *Outcome {
	fleet := State(tx)
	zone, added := fleet.Zones().GetOrAdd(m.ID)
	if added {
		fleet.SetLastZoneNumber(fleet.LastZoneNumber() + 1)
		zone.SetNumber(fleet.LastZoneNumber())
	}
	zone.SetRule(m.Rule)
	fleet.SetPlacesVersion(fleet.PlacesVersion() + 1)
	return &Outcome{Existed: !added}
}

// Apply carries out the removal.
func (m *RemoveZone) Apply(tx *app.Tx) *Outcome {
	fleet := State(tx)
	existed := fleet.Zones().Delete(m.ID)
	if existed {
		fleet.SetPlacesVersion(fleet.PlacesVersion() + 1)
	}
	return &Outcome{Existed: existed}
}

// Apply carries out the definition.
func (m *DefineVehicle) Apply(tx *app.Tx) (_ Vehicle, _ *Outcome, err error) {
	vehicle, added := State(tx).Vehicles().GetOrAdd(m.ID)
	if route, given := m.Route.Get(); given && !vehicle.Assign(tx, route) && !route.IsZero() {
		err = fmt.Errorf("there is no route %q", route)
	}
	vehicle.SetSpeedLimit(m.SpeedLimit.Or(vehicle.SpeedLimit()))
	vehicle.SetSilence(m.Silence.Or(vehicle.Silence()))
	if membership, given := m.Membership.Get(); given {
		vehicle.Join(membership.Groups)
	}
	m.applyToDevice(vehicle)
	return vehicle, &Outcome{Existed: !added}, err
}

func (m *DefineVehicle) applyToDevice(vehicle Vehicle) {
	if !m.TimeZone.Present && !m.SpeedUnit.Present {
		return
	}
	device, _ := vehicle.Device().GetOrAdd()
	device.SetTimeZone(m.TimeZone.Or(device.TimeZone()))
	device.SetSpeedUnit(m.SpeedUnit.Or(device.SpeedUnit()))
	if device.TimeZone() == "" && device.SpeedUnit() == 0 {
		vehicle.Device().Delete()
	}
}

// Apply carries out the definition.
func (m *DefineGroup) Apply(tx *app.Tx) *Outcome {
	_, existed := State(tx).Groups().Get(m.ID)
	State(tx).Groups().Put(m.ID, m.Rule)
	return &Outcome{Existed: existed}
}

// Apply carries out the removal.
func (m *RemoveGroup) Apply(tx *app.Tx) *Outcome {
	return &Outcome{Existed: State(tx).Groups().Delete(m.ID)}
}

// Assign puts the vehicle on a route, or on none if there is no such route,
// and reports which. A vehicle whose route changes starts on route.
func (v Vehicle) Assign(tx *app.Tx, id PlaceID) bool {
	var number uint64
	route, found := State(tx).Routes().Get(id)
	if found {
		number = route.Number()
	}
	v.Follow(number)
	return found
}

// Follow is Assign by a route's number.
func (v Vehicle) Follow(number uint64) {
	if number != v.RouteNumber() {
		v.SetRouteNumber(number)
		v.SetOffRoute(false)
		v.SetRouteStreak(0)
	}
}
