package processor_test

import (
	"testing"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/state"
)

func (r *trip) report(place fleet.Point, speeds ...float32) *trip {
	for _, speed := range speeds {
		r.send(fleet.Fix{Position: place, Speed: state.Some(speed)})
	}
	return r
}

func TestSpeeding(t *testing.T) {
	road := at(5000, 0)
	r := newTrip(t).report(road, 300).expect("")
	r.define(settings(func(s *fleet.Settings) { s.SpeedLimit, s.ConfirmSpeed = 100, 2 }))
	r.report(road, 100, 100, 120, 90, 120).expect("").report(road, 101).expect("speeding")
	r.report(road, 99, 98, 101, 96, 96).expect("").report(road, 95, 0).expect("slowed")
	r.define(&fleet.DefineVehicle{ID: bus, SpeedLimit: state.Some[float32](130)})
	r.report(road, 120, 120).expect("").report(road, 140, 140).expect("speeding")
}

func TestAZonesLimitHoldsWithinIt(t *testing.T) {
	school, town := circle("school", at(0, 0), 100), circle("town", at(0, 0), 1000)
	school.Rule.SpeedLimit, town.Rule.SpeedLimit = 30, 50
	r := newTrip(t, school, town).report(at(500, 0), 45).expect("entered:town")
	r.report(at(0, 0), 45).expect("entered:school speeding:school").report(at(5000, 0), 45).expect("exited:school exited:town slowed")
}

func TestSpeedIsWorkedOutForADeviceThatGivesNone(t *testing.T) {
	r := newTrip(t, settings(func(s *fleet.Settings) { s.SpeedLimit = 100 }))
	r.drive(at(0, 0), at(270, 0)).expect("").send(fleet.Fix{Position: at(570, 0), Accuracy: 20})
	if r.expect("").drive(at(870, 0)).expect("speeding"); r.status().Speed < 107.9 || r.status().Speed > 108.1 {
		t.Errorf("300 m in 10 s is %v km/h", r.status().Speed)
	}
	r.drive(at(880, 0)).expect("slowed")
}
