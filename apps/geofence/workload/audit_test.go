package workload

import (
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/processor"
	"github.com/tandem-platform/tandem/runtime/apptest"
)

// times says how often the message with a number is delivered, if not once.
type times map[int]int

func (t times) each(number int, deliver func()) {
	count, listed := t[number]
	if !listed {
		count = 1
	}
	for range count {
		deliver()
	}
}

// audited runs a plan through the real processor, over links that drop and repeat as told.
func audited(t *testing.T, fixLink, alertLink times) Verdict {
	const fixes = 4000
	plan, audit, a := NewPlan(200, 3), NewAudit(), apptest.New(t, processor.New)
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	for definition := range plan.Definitions() {
		must(apptest.On(a, fleet.Definitions).Send(definition.(fleet.DefinitionsMessage)))
	}
	source := plan.Source(audit)
	for i := range fixes {
		fix, _ := source.Next(time.Unix(1, 0))
		fixLink.each(i, func() { must(apptest.On(a, fleet.Fixes).Send(fix)) })
	}
	for i, m := range apptest.On(a, fleet.Alerts).Received() {
		alert := m.(*fleet.Raise).Alert
		alertLink.each(i, func() { audit.Receive(alert.Vehicle.String(), alert.Event.String(), alert.At) })
	}
	var summary fleet.Summary
	var page fleet.VehiclePage
	must(apptest.On(a, fleet.Enquiries).Call(&fleet.GetSummary{}, &summary))
	must(apptest.On(a, fleet.Enquiries).Call(&fleet.ListVehicles{}, &page))
	var fresh uint64
	for _, vehicle := range page.Vehicles {
		fresh += vehicle.Fixes
	}
	return audit.Verdict(source.Count(), fresh, summary.Ignored.Total())
}

func TestTheAuditNoticesADroppedAndARepeatedMessage(t *testing.T) {
	for name, c := range map[string]struct {
		fixes, alerts    times
		lost, duplicated uint64
	}{
		"all is well":      {},
		"a dropped fix":    {fixes: times{3: 0}, lost: 1},
		"a repeated fix":   {fixes: times{3: 2}, duplicated: 1},
		"a fix of each":    {fixes: times{3: 0, 7: 2}, lost: 1, duplicated: 1},
		"a dropped alert":  {alerts: times{3: 0}, lost: 1},
		"a repeated alert": {alerts: times{3: 2}, duplicated: 1},
		"an alert of each": {alerts: times{3: 0, 7: 2}, lost: 1, duplicated: 1},
	} {
		v := audited(t, c.fixes, c.alerts)
		if v.Lost != c.lost || v.Duplicated != c.duplicated || v.AlertsExpected < 20 || (v.Err() == nil) != (c.lost+c.duplicated == 0) {
			t.Errorf("%s: got %+v", name, v)
		}
	}
}

func TestAWarmUpIsAuditedButNotTimed(t *testing.T) {
	audit := NewAudit()
	early, late := Fix{At: time.Now().Add(-time.Minute)}, Fix{At: time.Now().Add(time.Minute)}
	audit.StartTiming()
	for _, fix := range []*Fix{&early, &late} {
		audit.expect(fix, LeftRoute)
		audit.Receive("", LeftRoute.String(), fix.At)
	}
	if audit.Received() != 2 || audit.Awaited() != 0 || audit.Latency().Count() != 1 {
		t.Errorf("%d received, %d awaited, %d timed", audit.Received(), audit.Awaited(), audit.Latency().Count())
	}
}
