package processor_test

import (
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/runtime/state"
)

func joins(t *testing.T, names ...string) *fleet.DefineVehicle {
	groups, err := fleet.ParseGroups(names)
	testkit.Must(t, err)
	return &fleet.DefineVehicle{ID: bus, Membership: state.Some(fleet.Membership{Groups: groups})}
}

func TestAZoneForSomeGroups(t *testing.T) {
	bridge := circle("z", at(0, 0), 50)
	bridge.Rule.Groups = []fleet.GroupID{fleet.MustGroupID("trucks")}
	r := newTrip(t, bridge, joins(t, "vans")).drive(at(0, 0), at(500, 0), at(-500, 0)).expect("")
	r.define(joins(t, "vans", "trucks"))
	r.Failover()
	r.drive(at(0, 0), at(500, 0), at(-500, 0)).expect("entered:z exited:z crossed:z")
}

func TestTheStrictestGroupsLimitAppliesUnlessTheVehicleHasItsOwn(t *testing.T) {
	group := func(name string, limit float32) *fleet.DefineGroup {
		return &fleet.DefineGroup{ID: fleet.MustGroupID(name), Rule: fleet.GroupRule{SpeedLimit: limit}}
	}
	r := newTrip(t, settings(func(s *fleet.Settings) { s.SpeedLimit = 60 }), group("trucks", 80), group("vans", 120), group("red", 0), joins(t, "red", "trucks", "vans"))
	goes := func(kmh float32) *trip {
		r.send(fleet.Fix{Position: at(0, 0), Speed: state.Some(kmh)})
		return r
	}
	goes(70).expect("")
	goes(90).expect("speeding")
	r.define(&fleet.DefineVehicle{ID: bus, SpeedLimit: state.Some[float32](100)})
	goes(90).expect("slowed")
}

func TestAZoneRaisesAlertsOnlyInItsHours(t *testing.T) {
	school := circle("z", at(0, 0), 50)
	school.Rule.Hours = "Mon-Fri 08:00-09:00"
	school.Rule.TimeZone = "America/Chicago"
	school.Rule.SpeedLimit = 30
	r := newTrip(t, school)
	for _, c := range []struct{ at, want string }{
		{"2024-01-15T08:30:00Z", ""},
		{"2024-01-15T14:30:00Z", "entered:z speeding:z exited:z slowed"},
		{"2024-01-20T14:30:00Z", ""},
		{"2024-07-15T13:30:00Z", "entered:z speeding:z exited:z slowed"},
		{"2024-07-15T14:30:00Z", ""},
	} {
		r.clock, _ = time.Parse(time.RFC3339, c.at)
		r.send(fleet.Fix{Position: at(0, 0), Speed: state.Some[float32](50)})
		r.send(fleet.Fix{Position: at(100, 0), Speed: state.Some[float32](50)})
		r.expect(c.want)
	}
}
