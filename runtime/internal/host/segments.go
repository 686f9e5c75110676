package host

import (
	"context"

	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/internal/node"
	"github.com/tandem-platform/tandem/runtime/internal/storage"
)

// RepairSegment waits until the node has made a retained segment sound, or has found that it cannot.
func (h *Host) RepairSegment(ctx context.Context, id retained.ID) error {
	attempt, err := query(ctx, h, func(n *node.Node) (*storage.Attempt, error) { return n.RepairSegment(id), nil })
	if err != nil {
		return err
	}
	select {
	case <-attempt.Done():
		return attempt.Err()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// DamagedSegments returns the retained segments that the node knows to be unsound.
func (h *Host) DamagedSegments(ctx context.Context) ([]retained.ID, error) {
	return query(ctx, h, func(n *node.Node) ([]retained.ID, error) { return n.DamagedSegments(), nil })
}
