package replay

import (
	"fmt"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/progress"
)

// Unlike fixes, vehicles are all kept in memory.
const maxVehicles = 10_000_000

// vehicles numbers a file's vehicles in the order of their first fixes.
type vehicles struct {
	all     []vehicle
	numbers map[fleet.VehicleID]uint32 // into all
	last    uint32                     // the number of the latest fix's vehicle
}

type vehicle struct {
	id    fleet.VehicleID
	route uint32 // that its latest fix named
	next  uint32 // the vehicle of the row after its latest fix
}

// number first tries the vehicle that came next the last time. That is right if a file is grouped by vehicle,
// or lists its fleet again and again, and is far quicker than a map that is too large for the processor's cache.
func (v *vehicles) number(id *fleet.VehicleID) (uint32, error) {
	if len(v.all) > 0 {
		if next := v.all[v.last].next; v.all[next].id == *id {
			v.last = next
			return next, nil
		}
	}
	number, known := v.numbers[*id]
	if !known {
		if len(v.all) == maxVehicles {
			return 0, fmt.Errorf("there are over %s vehicles, which is the limit; is the vehicle's column the right one?", progress.Grouped(maxVehicles))
		}
		number = uint32(len(v.all))
		v.numbers[*id] = number
		v.all = append(v.all, vehicle{id: *id})
	}
	v.all[v.last].next = number
	v.last = number
	return number, nil
}
