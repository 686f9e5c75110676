// Package fleet is the geofencing model, and what both its apps do with definitions.
package fleet

import (
	"errors"
	"fmt"
	"math"

	"github.com/tandem-platform/tandem/runtime/app"
)

//go:generate go tool tandem gen

// Check returns an error if p is not on the globe.
func (p Point) Check() error {
	switch lat, lon := math.Abs(p.Lat), math.Abs(p.Lon); {
	case lat <= 90 && lon <= 360: // some files run past 180 to stay in one piece
		return nil
	case lat <= 180 && lon <= 90:
		return fmt.Errorf("latitude %v is out of range; are latitude and longitude swapped?", p.Lat)
	}
	return fmt.Errorf("latitude %v, longitude %v is not a place in degrees", p.Lat, p.Lon)
}

// StoreRoute carries out a definition.
func StoreRoute(tx *app.Tx, m *DefineRoute) {
	fleet := State(tx)
	route, added := fleet.Routes().GetOrAdd(m.ID)
	if added {
		fleet.SetLastRouteNumber(fleet.LastRouteNumber() + 1)
		route.SetNumber(fleet.LastRouteNumber())
	}
	route.SetRule(m.Rule)
}

// StoreVehicle carries out a definition.
func StoreVehicle(tx *app.Tx, m *DefineVehicle) error {
	if m.ID.IsZero() {
		return errors.New("a vehicle needs an id")
	}
	vehicle, _ := State(tx).Vehicles().GetOrAdd(m.ID)
	if !vehicle.Assign(tx, m.Route) && !m.Route.IsZero() {
		return fmt.Errorf("vehicle %q: there is no route %q", m.ID, m.Route)
	}
	return nil
}

// Assign puts the vehicle on a route, or on none if there is no such route,
// and reports which. A vehicle whose route changes starts on route.
func (v Vehicle) Assign(tx *app.Tx, id RouteID) bool {
	var number uint32
	route, found := State(tx).Routes().Get(id)
	if found {
		number = route.Number()
	}
	if number != v.RouteNumber() {
		v.SetRouteNumber(number)
		v.SetOffRoute(false)
		v.SetStreak(0)
	}
	return found
}
