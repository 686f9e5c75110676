// Package master is the vehicle master: it checks and keeps the definitions of
// routes and vehicles, and passes them on to the processor.
package master

import (
	"errors"
	"fmt"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
	"github.com/tandem-platform/tandem/runtime/app"
)

//go:generate go tool tandem gen

// Master is the app's handlers.
type Master struct{}

// New returns the handlers.
func New() *Master { return new(Master) }

//tandem:handler
func (*Master) onDefineRoute(tx *app.Tx, m *fleet.DefineRoute) error {
	if m.ID.IsZero() {
		return errors.New("a route needs an id")
	}
	if err := geo.Check(m.Rule); err != nil {
		return fmt.Errorf("route %q: %w", m.ID, err)
	}
	fleet.StoreRoute(tx, m)
	fleet.Definitions.Send(tx, m)
	return nil
}

//tandem:handler
func (*Master) onDefineVehicle(tx *app.Tx, m *fleet.DefineVehicle) error {
	if err := fleet.StoreVehicle(tx, m); err != nil {
		return err
	}
	fleet.Definitions.Send(tx, m)
	return nil
}

//tandem:handler
func (*Master) onRollCall(tx *app.Tx, m *fleet.RollCall) error {
	fleet.Definitions.Send(tx, m)
	return nil
}
