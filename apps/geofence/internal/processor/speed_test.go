package processor_test

import (
	"testing"
	"time"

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
	if r.drive(at(0, 0), at(270, 0)).expect("").drive(at(570, 0)).expect("speeding"); r.status().Speed < 107.9 || r.status().Speed > 108.1 {
		t.Errorf("300 m in 10 s is %v km/h", r.status().Speed)
	}
	r.drive(at(580, 0)).expect("slowed")
}

func TestAWorkedOutSpeedIsSteady(t *testing.T) {
	for name, c := range map[string]struct {
		gap  time.Duration
		fix  func(i int) fleet.Fix
		want string
	}{
		"100 km/h, with changing accuracy": {2 * time.Second, func(i int) fleet.Fix {
			return fleet.Fix{Position: at(55.6*float64(i), 0), Accuracy: float32(4 + i%2*4)}
		}, "speeding"},
		"180 km/h, many times a second": {200 * time.Millisecond, func(i int) fleet.Fix { return fleet.Fix{Position: at(10*float64(i), 0)} }, "speeding"},
		"parked, with one poor fix": {5 * time.Second, func(i int) fleet.Fix {
			if i == 20 {
				return fleet.Fix{Position: at(200, 0), Accuracy: 150}
			}
			return fleet.Fix{Position: at(0, 0), Accuracy: 1}
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newTrip(t, settings(func(s *fleet.Settings) { s.SpeedLimit = 80 }))
			for i := range 100 {
				fix := c.fix(i)
				fix.At = time.Unix(1, 0).Add(time.Duration(i) * c.gap)
				r.send(fix)
			}
			r.expect(c.want)
		})
	}
}
