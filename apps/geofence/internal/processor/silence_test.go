package processor_test

import (
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/state"
)

func (r *trip) wait(minutes int) *trip {
	r.Advance(time.Duration(minutes) * time.Minute)
	r.Failover()
	return r
}

func silenceOf(minutes int) *fleet.DefineSettings {
	return settings(func(s *fleet.Settings) { s.Silence = time.Duration(minutes) * time.Minute })
}

func TestSilence(t *testing.T) {
	r := newTrip(t, silenceOf(10)).wait(60).expect("") // it has never been heard
	r.drive(at(0, 0)).wait(9).drive(at(1, 0)).wait(5).drive(fleet.Point{}).wait(4).expect("").wait(1).expect("silent").wait(60).expect("")
	r.drive(at(0, 0)).expect("resumed").wait(10).expect("silent")
}

func TestSilenceFollowsItsDefinitions(t *testing.T) {
	own := func(minutes int) *fleet.DefineVehicle {
		return &fleet.DefineVehicle{ID: bus, Silence: state.Some(time.Duration(minutes) * time.Minute)}
	}
	for name, c := range map[string]struct {
		change fleet.DefinitionsMessage
		after  int
		want   string
	}{
		"shorter for the vehicle": {own(3), 2, "silent"},
		"longer for the vehicle":  {own(30), 29, "silent"},
		"longer for the fleet":    {silenceOf(30), 29, "silent"},
		"none for the fleet":      {silenceOf(0), 60, ""},
		"the vehicle is removed":  {&fleet.RemoveVehicle{ID: bus}, 60, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newTrip(t, silenceOf(10)).drive(at(0, 0)).wait(1)
			r.define(c.change)
			if r.wait(c.after - 1).expect("").wait(1).expect(c.want); len(r.DeadLetters()) > 0 {
				t.Error(r.DeadLetters())
			}
		})
	}
	r := newTrip(t).drive(at(0, 0)).wait(60)
	r.define(own(5))
	r.wait(4).expect("").wait(1).expect("silent")
}
