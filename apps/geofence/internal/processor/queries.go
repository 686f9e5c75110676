package processor

import (
	"fmt"
	"slices"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/app"
)

const (
	// A page takes about as long as a batch of fixes, so a reader delays none by much.
	pageVehicles = 512
	zonesShown   = 16
)

//tandem:query
func (*Processor) onGetSummary(tx *app.Tx, _ *fleet.GetSummary) (*fleet.Summary, error) {
	f := fleet.State(tx)
	return &fleet.Summary{
		Revision: f.Revision(), Vehicles: uint64(f.Vehicles().Len()), Alerts: f.LastAlert(), Ignored: f.Ignored(), Latencies: f.Latencies().Slice(),
	}, nil
}

//tandem:handler
func (*Processor) onTiming(tx *app.Tx, m *fleet.Timing) error {
	if len(m.Buckets) > fleet.LatencyBuckets {
		return fmt.Errorf("there are %d buckets, over the limit of %d", len(m.Buckets), fleet.LatencyBuckets)
	}
	sums := fleet.State(tx).Latencies()
	for bucket, count := range m.Buckets {
		if bucket == sums.Len() {
			sums.Append(0)
		}
		sums.Set(bucket, sums.At(bucket)+count)
	}
	return nil
}

//tandem:query
func (p *Processor) onGetVehicle(tx *app.Tx, m *fleet.GetVehicle) (*fleet.VehiclePage, error) {
	page := new(fleet.VehiclePage)
	if v, found := fleet.State(tx).Vehicles().Get(m.ID); found {
		page.Vehicles = append(page.Vehicles, p.statusOf(v))
	}
	return page, nil
}

//tandem:query
func (p *Processor) onListVehicles(tx *app.Tx, m *fleet.ListVehicles) (*fleet.VehiclePage, error) {
	page := &p.page
	page.Vehicles = page.Vehicles[:0]
	page.Next = fleet.State(tx).Vehicles().Scan(m.Cursor, pageVehicles, func(_ fleet.VehicleID, v fleet.Vehicle) {
		page.Vehicles = append(page.Vehicles, p.statusOf(v))
	})
	return page, nil
}

func (p *Processor) statusOf(v fleet.Vehicle) fleet.VehicleStatus {
	status := fleet.VehicleStatus{
		ID: v.ID(), SpeedLimit: v.SpeedLimit(), Silence: v.Silence(),
		Fixes: v.Fixes(), Position: v.Position(), SeenAt: v.SeenAt(), Speed: v.Speed(), Speeding: v.Speeding(), Silent: v.Silent(),
	}
	if route := p.route(v.RouteNumber()); route != nil {
		status.Route, status.OffRoute = route.id, v.OffRoute()
	}
	for number, visit := range v.Visits().All() {
		if z := p.zones.byNumber[number]; z != nil && !visit.EnteredAt().IsZero() && len(status.Zones) < zonesShown {
			status.Zones = append(status.Zones, z.id)
		}
	}
	slices.SortFunc(status.Zones, fleet.PlaceID.Compare)
	return status
}
