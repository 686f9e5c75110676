package dashboard

import (
	"context"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

// groupScan is the groups, as the master last gave them.
type groupScan struct {
	version int64 // when they were first seen like this, in Unix milliseconds
	groups  []fleet.NamedGroup
	ids     []string
}

func (l *live) loadGroups(ctx context.Context, last *groupScan) (*groupScan, error) {
	list, err := ask(ctx, l.System.Master.ListGroups, &fleet.ListGroups{})
	if err != nil || last != nil && slices.Equal(last.groups, list.Groups) {
		return last, err
	}
	scan := &groupScan{version: time.Now().UnixMilli(), groups: list.Groups}
	for _, group := range list.Groups {
		scan.ids = append(scan.ids, group.ID.String())
	}
	return scan, nil
}
