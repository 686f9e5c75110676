package demo

import "github.com/tandem-platform/tandem/apps/geofence/internal/dashboard"

// FindSimulated returns one of some ids that belongs to the simulated fleet.
func (l *Live) FindSimulated(kind dashboard.Simulated, ids []string) (id string, found bool) {
	wanted := make(map[string]bool, len(ids))
	for _, id := range ids {
		wanted[id] = true
	}
	switch kind {
	case dashboard.SimulatedVehicle:
		for id := range l.plan.Vehicles() {
			if wanted[id] {
				return id, true
			}
		}
	case dashboard.SimulatedRoute:
		for _, route := range l.plan.Routes() {
			if id := route.ID.String(); wanted[id] {
				return id, true
			}
		}
	}
	return "", false
}
