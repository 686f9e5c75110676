package processor

import (
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/app"
)

// A sweep sees to the vehicles that send nothing: it applies a new limit on
// their silence, and sends the tails of their tracks to where they can expire.

const sweepPeriod = 24 * time.Hour

func sweepTimer(tx *app.Tx) app.Timer { return fleet.Timer(tx, &fleet.Sweep{}) }

func restartSweep(tx *app.Tx) {
	fleet.State(tx).SetSweepCursor(0)
	sweepTimer(tx).After(0)
}

//tandem:handler
func (p *Processor) onSweep(tx *app.Tx, _ *fleet.Sweep) error {
	root := fleet.State(tx)
	var vehicles []fleet.Vehicle
	root.SetSweepCursor(root.Vehicles().Scan(root.SweepCursor(), pageVehicles, func(_ fleet.VehicleID, v fleet.Vehicle) {
		vehicles = append(vehicles, v)
	}))
	for _, v := range vehicles {
		reviseVigil(tx, v)
		sendTail(tx, v)
	}
	if root.SweepCursor() != 0 {
		sweepTimer(tx).After(time.Millisecond)
	} else if p.records {
		sweepTimer(tx).After(sweepPeriod)
	}
	return nil
}
