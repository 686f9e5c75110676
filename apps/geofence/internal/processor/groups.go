package processor

import (
	"cmp"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/app"
)

// applyLimits replaces the fleet's limits with a vehicle's own, or else with the strictest of its groups'.
func applyLimits(tx *app.Tx, v fleet.Vehicle, settings *fleet.Settings) {
	if v.Grouped() {
		applyGroupLimits(tx, v, settings)
	}
	if limit := v.SpeedLimit(); limit > 0 {
		settings.SpeedLimit = limit
	}
	if silence := v.Silence(); silence > 0 {
		settings.Silence = silence
	}
}

func applyGroupLimits(tx *app.Tx, v fleet.Vehicle, settings *fleet.Settings) {
	var strictest fleet.GroupRule
	for group := range v.Groups().All() {
		rule, _ := fleet.State(tx).Groups().Get(group)
		strictest.SpeedLimit = stricter(strictest.SpeedLimit, rule.SpeedLimit)
		strictest.Silence = stricter(strictest.Silence, rule.Silence)
	}
	settings.SpeedLimit = cmp.Or(strictest.SpeedLimit, settings.SpeedLimit)
	settings.Silence = cmp.Or(strictest.Silence, settings.Silence)
}

// stricter returns the lower of two limits, of which zero is none.
func stricter[Limit float32 | time.Duration](a, b Limit) Limit {
	return min(cmp.Or(a, b), cmp.Or(b, a))
}

func groupsOf(v fleet.Vehicle) []fleet.GroupID {
	if !v.Grouped() {
		return nil
	}
	return slices.SortedFunc(v.Groups().All(), fleet.GroupID.Compare)
}

// appliesTo reports whether a vehicle is in one of the zone's groups, if that has any.
func (z *zone) appliesTo(v fleet.Vehicle) bool {
	return z.scope == nil || len(z.scope.groups) == 0 || slices.ContainsFunc(z.scope.groups, v.Groups().Has)
}

// isInForce reports whether a time is within the zone's hours, if that has any.
func (z *zone) isInForce(at time.Time) bool {
	return z.scope == nil || z.scope.timeZone == nil || z.scope.hours.Contains(at.In(z.scope.timeZone))
}
