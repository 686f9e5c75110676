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
	if m.Settings.Silence != fleet.State(tx).Settings().Silence {
		restartSweep(tx)
	}
	fleet.State(tx).SetSettings(m.Settings)
	return nil
}

//tandem:handler
func (*Processor) onDefineGroup(tx *app.Tx, m *fleet.DefineGroup) (*fleet.Outcome, error) {
	restartSweep(tx)
	return m.Apply(tx), nil
}

//tandem:handler
func (*Processor) onRemoveGroup(tx *app.Tx, m *fleet.RemoveGroup) (*fleet.Outcome, error) {
	restartSweep(tx)
	return m.Apply(tx), nil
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
	if m.Route.Present {
		sendTail(tx, vehicle)
	}
	reviseVigil(tx, vehicle)
	return outcome, err
}

//tandem:handler
func (p *Processor) onRemoveVehicle(tx *app.Tx, m *fleet.RemoveVehicle) (*fleet.Outcome, error) {
	root := fleet.State(tx)
	v, existed := root.Vehicles().Get(m.ID)
	if !existed {
		return new(fleet.Outcome), nil
	}
	takeBacklog(tx, v)
	silenceTimer(tx, m.ID).Cancel()
	dwellTimer(tx, m.ID).Cancel()
	withheldTimer(tx, m.ID).Cancel()
	root.Vehicles().Delete(m.ID)
	if p.records {
		fleet.Tracks.Send(tx, &fleet.ForgetTrack{Vehicle: m.ID})
	}
	return &fleet.Outcome{Existed: true}, nil
}

//tandem:handler
func (*Processor) onRevision(tx *app.Tx, m *fleet.Revision) error {
	fleet.State(tx).SetRevision(m.Number)
	return nil
}
