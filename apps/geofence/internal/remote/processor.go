package remote

import (
	"context"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

// A cursor has the shard above these bits, and that shard's own cursor in them.
const cursorBits = 40

// Processor asks the processor as a whole, however many shards it has.
type Processor struct{ fleet.EnquiriesCaller }

// GetSummary adds up the shards' summaries. Its revision is the one that all have.
func (p Processor) GetSummary(ctx context.Context, m *fleet.GetSummary) (*fleet.Summary, error) {
	sum, err := p.OnShard(0).GetSummary(ctx, m)
	for index := 1; err == nil && index < p.Shards(); index++ {
		var part *fleet.Summary
		if part, err = p.OnShard(index).GetSummary(ctx, m); err == nil {
			sum.Revision, sum.Vehicles, sum.Alerts = min(sum.Revision, part.Revision), sum.Vehicles+part.Vehicles, sum.Alerts+part.Alerts
			sum.Ignored = sum.Ignored.Plus(part.Ignored)
		}
	}
	return sum, err
}

// ListVehicles goes through the shards in turn.
func (p Processor) ListVehicles(ctx context.Context, m *fleet.ListVehicles) (*fleet.VehiclePage, error) {
	index := m.Cursor >> cursorBits
	page, err := p.OnShard(int(index)).ListVehicles(ctx, &fleet.ListVehicles{Cursor: m.Cursor & (1<<cursorBits - 1)})
	switch {
	case err != nil:
	case page.Next != 0:
		page.Next |= index << cursorBits
	case int(index)+1 < p.Shards():
		page.Next = (index + 1) << cursorBits
	}
	return page, err
}
