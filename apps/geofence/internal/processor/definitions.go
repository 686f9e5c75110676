package processor

import (
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/app"
)

// These come only from the master, which has checked them.

//tandem:start
func (*Processor) start(tx *app.Tx) error {
	fleet.State(tx).SetSettings(fleet.DefaultSettings())
	return nil
}

//tandem:handler
func (*Processor) onDefineSettings(tx *app.Tx, m *fleet.DefineSettings) error {
	fleet.State(tx).SetSettings(m.Settings)
	return nil
}

//tandem:handler
func (*Processor) onDefineRoute(tx *app.Tx, m *fleet.DefineRoute) (*fleet.Outcome, error) {
	return m.Apply(tx), nil
}

//tandem:handler
func (*Processor) onRemoveRoute(tx *app.Tx, m *fleet.RemoveRoute) (*fleet.Outcome, error) {
	return m.Apply(tx), nil
}

//tandem:handler
func (*Processor) onDefineZone(tx *app.Tx, m *fleet.DefineZone) (*fleet.Outcome, error) {
	return m.Apply(tx), nil
}

//tandem:handler
func (*Processor) onRemoveZone(tx *app.Tx, m *fleet.RemoveZone) (*fleet.Outcome, error) {
	return m.Apply(tx), nil
}

//tandem:handler
func (*Processor) onDefineVehicle(tx *app.Tx, m *fleet.DefineVehicle) (*fleet.Outcome, error) {
	vehicle, outcome, err := m.Apply(tx)
	reviseVigil(tx, vehicle)
	return outcome, err
}

//tandem:handler
func (*Processor) onRemoveVehicle(tx *app.Tx, m *fleet.RemoveVehicle) (*fleet.Outcome, error) {
	silenceTimer(tx, m.ID).Cancel()
	return &fleet.Outcome{Existed: fleet.State(tx).Vehicles().Delete(m.ID)}, nil
}

//tandem:handler
func (*Processor) onRevision(tx *app.Tx, m *fleet.Revision) error {
	fleet.State(tx).SetRevision(m.Number)
	return nil
}
