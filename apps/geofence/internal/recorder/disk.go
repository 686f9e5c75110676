package recorder

import (
	"context"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/track"
	"github.com/tandem-platform/tandem/runtime/app"
)

// Disk lets effects read the node's segments. Its Run is an app.Companion.
type Disk struct {
	ready chan struct{}
	term  app.Term
}

// NewDisk returns a Disk that has yet to run.
func NewDisk() *Disk { return &Disk{ready: make(chan struct{})} }

// Run serves until ctx ends.
func (d *Disk) Run(ctx context.Context, self app.Self) error {
	d.term = self.Term(0) // reading and repairing segments belong to no epoch
	close(d.ready)
	<-ctx.Done()
	return nil
}

func (d *Disk) open(ctx context.Context, index fleet.TrackIndex) track.Stored {
	<-d.ready
	return track.Stored{
		Index: index,
		Read: func(tree fleet.Subtree) ([]byte, error) {
			chunk := make([]byte, tree.Size)
			return chunk, d.term.ReadSegment(segmentOf(tree.Segment), chunk, int64(tree.Offset))
		},
		Repair: func(tree fleet.Subtree) error { return d.term.RepairSegment(ctx, segmentOf(tree.Segment)) },
	}
}
