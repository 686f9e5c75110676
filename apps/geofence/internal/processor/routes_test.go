package processor_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/apptest"
)

// A script has a letter for each fix: a or b is near that route, and x near
// neither. A capital names that route in the next fix, < dates the next as the
// last, and ! is a failover.
func TestLeavingAndReturning(t *testing.T) {
	for _, c := range []struct {
		confirm      uint16
		script, want string
	}{
		{1, "axxaa", "2:left_route:A 4:returned:A"},
		{1, "x", "1:left_route:A"},
		{3, "xxaxxaxxxxaaxaaa", "9:left_route:A 16:returned:A"},
		{2, "x!x!a!a", "2:left_route:A 4:returned:A"},
		{1, "xBbx", "1:left_route:A 3:left_route:B"},
		{1, "xBxAx", "1:left_route:A 2:left_route:B 3:left_route:A"},
		{1, "xAxa", "1:left_route:A 3:returned:A"},
		{2, "xBxb", ""},
		{1, "xCxaAa", "1:left_route:A"},
		{1, "a<aB<aa", ""},
		{1, "a<x<x<aa", "1:left_route:A 2:returned:A"},
	} {
		a, b := route("A", 40, at(0, 0), at(900, 0)), route("B", 40, at(0, 5000), at(900, 5000))
		a.Rule.Confirm, b.Rule.Confirm = c.confirm, c.confirm
		r := newTrip(t, a, b, assign("A"))
		fix, second, step := fleet.Fix{}, int64(0), int64(1)
		for _, letter := range c.script {
			switch letter {
			case '!':
				r.Failover()
			case '<':
				step = 0
			case 'A', 'B', 'C':
				fix.Route = fleet.MustPlaceID(string(letter))
			default:
				second += step
				fix.At, fix.Position = time.Unix(second, 0), at(500, map[rune]float64{'a': 35, 'b': 5000, 'x': 45}[letter])
				r.send(fix)
				fix.Route, step = fleet.PlaceID{}, 1
			}
		}
		var got []string
		for i, m := range apptest.On(r.App, fleet.Alerts).Received() {
			alert := m.(*fleet.Raise).Alert
			if got = append(got, fmt.Sprintf("%d:%v:%v", alert.At.Unix(), alert.Event, alert.Place)); alert.Number != uint64(i+1) {
				t.Errorf("%s: alert %d has number %d", c.script, i+1, alert.Number)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s, confirming %d: got %v, want %s", c.script, c.confirm, got, c.want)
		}
	}
}

func TestAPoorFixMustBeClearOfTheCorridorsEdge(t *testing.T) {
	r := newTrip(t, route("r", 40, at(0, 0), at(900, 0)), assign("r"))
	for _, c := range []struct {
		north float64
		want  string
	}{{139, ""}, {141, "left_route:r"}, {21, ""}, {19, "returned:r"}} {
		r.send(fleet.Fix{Position: at(500, c.north), Accuracy: 50})
		r.expect(c.want)
	}
}

func TestARemovedRoutesVehiclesDoNotFollowTheNextInItsSlot(t *testing.T) {
	r := newTrip(t, route("old", 40, at(0, 0)), assign("old")).drive(at(0, 500)).expect("left_route:old")
	r.define(&fleet.RemoveRoute{ID: fleet.MustPlaceID("old")}, route("new", 40, at(0, 0)), route("old", 40, at(0, 0)))
	r.Failover()
	if r.drive(at(0, 0), at(0, 500)).expect(""); !r.status().Route.IsZero() || r.status().OffRoute {
		t.Errorf("got %+v", r.status())
	}
	r.define(assign("new"))
	r.drive(at(0, 500)).expect("left_route:new")
}

func TestAFixWithNoTime(t *testing.T) {
	r := newTrip(t)
	for i, c := range []struct {
		wait, unseenFor time.Duration
		place           fleet.Point
		fixes           uint64
	}{{0, 0, at(0, 0), 1}, {0, 0, at(0, 0), 1}, {0, 0, at(9, 0), 2}, {29 * time.Second, 29 * time.Second, at(9, 0), 2}, {2 * time.Second, 0, at(9, 0), 2}} {
		r.Advance(c.wait)
		if err := apptest.On(r.App, fleet.Fixes).Send(&fleet.Fix{Vehicle: bus, Position: c.place}); err != nil || r.status().Fixes != c.fixes {
			t.Errorf("fix %d: the vehicle has %d, error %v", i+1, r.status().Fixes, err)
		}
		if unseenFor := r.Now().Sub(r.status().SeenAt).Round(time.Second); unseenFor != c.unseenFor {
			t.Errorf("fix %d: it was last seen %v ago", i+1, unseenFor)
		}
	}
}

// Each fix here is decoded, changes the state, sends alerts, and is applied by the backup.
func TestAFixAllocatesNothing(t *testing.T) {
	r := newTrip(t, route("r", 40, at(0, 0)), assign("r"), circle("a", at(0, 0), 50), polygon("b", box(-9, 200, 9, 210)),
		settings(func(s *fleet.Settings) { s.SpeedLimit, s.Silence = 5000, time.Hour }))
	fixes, alerts := apptest.On(r.App, fleet.Fixes), apptest.On(r.App, fleet.Alerts)
	fix, north := &fleet.Fix{Vehicle: bus, At: time.Unix(1, 0), Route: fleet.MustPlaceID("r"), Accuracy: 3}, 0.0
	r.drive(at(0, 0)).expect("entered:a")
	if allocations := testing.AllocsPerRun(1, func() {
		for range 10_000 {
			north = 500 - north
			fix.At, fix.Position = fix.At.Add(time.Minute), at(0, north)
			if err := fixes.Send(fix); err != nil || alerts.Discard() != 3 {
				t.Fatalf("not three alerts, error %v", err)
			}
		}
	}); allocations != 0 {
		t.Errorf("%v allocations in 10,000 fixes", allocations)
	}
}
