package processor

import (
	"cmp"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/app"
)

// limitsOf returns a vehicle's own limits, or else the strictest of its groups', or else the fleet's.
func limitsOf(tx *app.Tx, v fleet.Vehicle, settings *fleet.Settings) (speed float32, silence time.Duration) {
	if fleet.State(tx).Groups().Len() > 0 {
		speed, silence = groupLimitsOf(tx, v)
	}
	return cmp.Or(v.SpeedLimit(), speed, settings.SpeedLimit), cmp.Or(v.Silence(), silence, settings.Silence)
}

func groupLimitsOf(tx *app.Tx, v fleet.Vehicle) (speed float32, silence time.Duration) {
	for group := range v.Groups().All() {
		rule, _ := fleet.State(tx).Groups().Get(group)
		speed = stricter(speed, rule.SpeedLimit)
		silence = stricter(silence, rule.Silence)
	}
	return speed, silence
}

// stricter returns the lower of two limits, of which zero is none.
func stricter[Limit float32 | time.Duration](a, b Limit) Limit {
	return min(cmp.Or(a, b), cmp.Or(b, a))
}

func groupsOf(v fleet.Vehicle) []fleet.GroupID {
	if v.Groups().Len() == 0 {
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
