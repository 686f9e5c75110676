// Package master is the vehicle master: it checks and keeps the definitions of
// vehicles, routes and zones, and passes them on to the processor.
package master

import (
	"cmp"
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

//tandem:start
func (*Master) start(tx *app.Tx) error {
	fleet.State(tx).SetSettings(fleet.DefaultSettings())
	return nil
}

func checkCount(what string, count, limit int) error {
	if count > limit {
		return fmt.Errorf("there are %d %s already, which is the limit", limit, what)
	}
	return nil
}

//tandem:handler
func (*Master) onDefineRoute(tx *app.Tx, m *fleet.DefineRoute) (*fleet.Outcome, error) {
	outcome := m.Apply(tx)
	if err := cmp.Or(fleet.CheckID(m.ID.String()), geo.CheckRoute(m.Rule), checkCount("routes", fleet.State(tx).Routes().Len(), fleet.MaxRoutes)); err != nil {
		return nil, fmt.Errorf("route %q: %w", m.ID, err)
	}
	return passOn(tx, m, outcome)
}

//tandem:handler
func (*Master) onDefineZone(tx *app.Tx, m *fleet.DefineZone) (*fleet.Outcome, error) {
	outcome := m.Apply(tx)
	if err := cmp.Or(fleet.CheckID(m.ID.String()), geo.CheckZone(m.Rule), checkGroups(tx, m.Rule.Groups), checkCount("zones", fleet.State(tx).Zones().Len(), fleet.MaxZones)); err != nil {
		return nil, fmt.Errorf("zone %q: %w", m.ID, err)
	}
	return passOn(tx, m, outcome)
}

//tandem:handler
func (*Master) onDefineVehicle(tx *app.Tx, m *fleet.DefineVehicle) (*fleet.Outcome, error) {
	_, outcome, err := m.Apply(tx)
	if err := cmp.Or(m.Check(), err, checkGroups(tx, m.Membership.Value.Groups), checkCount("vehicles", fleet.State(tx).Vehicles().Len(), fleet.MaxVehicles)); err != nil {
		return nil, fmt.Errorf("vehicle %q: %w", m.ID, err)
	}
	return passOn(tx, m, outcome)
}

// checkGroups refuses a group that has not been added, since a misspelt one would match nothing, unseen.
func checkGroups(tx *app.Tx, groups []fleet.GroupID) error {
	for _, group := range groups {
		if _, found := fleet.State(tx).Groups().Get(group); !found {
			return fmt.Errorf("there is no group %q; add it first", group)
		}
	}
	return fleet.Within("the number of groups", len(groups), 0, fleet.MaxGroupsOfOne)
}

//tandem:handler
func (*Master) onDefineGroup(tx *app.Tx, m *fleet.DefineGroup) (*fleet.Outcome, error) {
	outcome := m.Apply(tx)
	if err := cmp.Or(m.Check(), checkCount("groups", fleet.State(tx).Groups().Len(), fleet.MaxGroups)); err != nil {
		return nil, fmt.Errorf("group %q: %w", m.ID, err)
	}
	return passOn(tx, m, outcome)
}

//tandem:handler
func (*Master) onRemoveGroup(tx *app.Tx, m *fleet.RemoveGroup) (*fleet.Outcome, error) {
	return passOn(tx, m, m.Apply(tx))
}

//tandem:handler
func (*Master) onRemoveRoute(tx *app.Tx, m *fleet.RemoveRoute) (*fleet.Outcome, error) {
	return passOn(tx, m, m.Apply(tx))
}

//tandem:handler
func (*Master) onRemoveZone(tx *app.Tx, m *fleet.RemoveZone) (*fleet.Outcome, error) {
	return passOn(tx, m, m.Apply(tx))
}

//tandem:handler
func (*Master) onRemoveVehicle(tx *app.Tx, m *fleet.RemoveVehicle) (*fleet.Outcome, error) {
	return passOn(tx, m, &fleet.Outcome{Existed: fleet.State(tx).Vehicles().Delete(m.ID)})
}

func passOn(tx *app.Tx, m fleet.DefinitionsMessage, outcome *fleet.Outcome) (*fleet.Outcome, error) {
	fleet.Definitions.Send(tx, m)
	return outcome, nil
}

//tandem:handler
func (*Master) onDefineSettings(tx *app.Tx, m *fleet.DefineSettings) error {
	fleet.State(tx).SetSettings(m.Settings)
	fleet.Definitions.Send(tx, m)
	return m.Settings.Check()
}

//tandem:handler
func (*Master) onPublish(tx *app.Tx, _ *fleet.Publish) (*fleet.Revision, error) {
	revision := &fleet.Revision{Number: fleet.State(tx).Revision() + 1}
	fleet.State(tx).SetRevision(revision.Number)
	fleet.Definitions.Send(tx, revision)
	return revision, nil
}
