package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/progress"
)

// skips counts what was not used, whether the file's reader or the processor passed it over.
type skips map[files.Reason]uint64

func (s skips) addIgnored(ignored fleet.Ignored) {
	s[files.NoFix] += ignored.NoPosition
	s["less accurate than --max-accuracy"] += ignored.Inaccurate
	s["dated in the future"] += ignored.Future
	s["a repeat of another fix of the vehicle"] += ignored.Stale // since they are sent in order
}

// String gives the total, and then a line for each reason, the commonest first.
func (s skips) String() string {
	var total uint64
	var lines strings.Builder
	for _, reason := range slices.SortedFunc(maps.Keys(s), func(a, b files.Reason) int { return cmp.Or(cmp.Compare(s[b], s[a]), cmp.Compare(a, b)) }) {
		if total += s[reason]; s[reason] > 0 {
			fmt.Fprintf(&lines, "\n%11s  %s", progress.Grouped(s[reason]), reason)
		}
	}
	return "skipped: " + progress.Grouped(total) + lines.String()
}
