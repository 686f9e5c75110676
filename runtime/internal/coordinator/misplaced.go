package coordinator

import (
	"context"
	"fmt"
	"strings"

	"github.com/tandem-platform/tandem/runtime/internal/move"
)

// checkPlacement refuses to move partitions while a shard holds entries under another's
// keys. A copy would overwrite them, and a shard that is removed would take them with it.
func (c *coordinator) checkPlacement(ctx context.Context) error {
	audits, err := c.sweep(ctx, c.members, move.Audit)
	if err != nil {
		return err
	}
	var reports []string
	for _, m := range c.members {
		found := audits[m.index].Misplaced
		if found.Count > 0 {
			reports = append(reports, fmt.Sprintf("shard %d holds entries whose keys belong to other shards, %d in all, such as %s", m.index, found.Count, strings.Join(found.Examples, ", ")))
		}
	}
	if len(reports) == 0 {
		return nil
	}
	report := fmt.Errorf("%s\n\"tandem journal verify\" lists them; %s", strings.Join(reports, "\n"), move.RepairAdvice)
	if len(c.next) == c.plan.Count {
		c.config.Log.Warn("misplaced entries stay where they are, since only addresses change", "found", report)
		return nil
	}
	return report
}
