package processor

import (
	"fmt"
	"slices"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
	"github.com/tandem-platform/tandem/apps/geofence/internal/track"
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
	status.Groups = groupsOf(v)
	if device, found := v.Device().Get(); found {
		status.TimeZone = device.TimeZone()
		status.SpeedUnit = device.SpeedUnit()
	}
	if tally, found := v.Tally().Get(); found {
		status.Ignored = tally.Ignored()
		status.Late = tally.Late()
		if tally.RunAfter().Equal(v.SeenAt()) {
			status.Ignoring = tally.RunReason()
		}
	}
	return status
}

//tandem:query
func (p *Processor) onLocate(tx *app.Tx, m *fleet.Locate) (*fleet.Located, error) {
	v, found := fleet.State(tx).Vehicles().Get(m.Vehicle)
	if !found {
		return nil, fmt.Errorf("%w %q", fleet.ErrNoVehicle, m.Vehicle)
	}
	points, err := track.Decode(nil, m.Points)
	if err != nil {
		return nil, err
	}
	var runs []fleet.Whereabouts
	var hint uint32
	for i := range points {
		position := track.Position(&points[i])
		here := fleet.Whereabouts{Points: 1, Zones: p.zones.around(v, position)}
		if route := p.route(points[i].Route); route != nil {
			var inside bool
			inside, hint = route.corridor.Locate(position, hint)
			here.OffRoute = !inside
		}
		if last := len(runs) - 1; last >= 0 && runs[last].OffRoute == here.OffRoute && slices.Equal(runs[last].Zones, here.Zones) {
			runs[last].Points++
		} else {
			runs = append(runs, here)
		}
	}
	return &fleet.Located{Runs: runs}, nil
}

// around returns, in order, the zones that contain a position and apply to a vehicle.
func (zs *zones) around(v fleet.Vehicle, position fleet.Point) (ids []fleet.PlaceID) {
	here := geo.SpotOf(position)
	for _, z := range zs.index.AppendNear(nil, position, position) {
		if z.appliesTo(v) && z.Contains(here) {
			ids = append(ids, z.id)
		}
	}
	slices.SortFunc(ids, fleet.PlaceID.Compare)
	return slices.Compact(ids)
}
