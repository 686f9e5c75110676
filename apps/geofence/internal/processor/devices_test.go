package processor_test

import (
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/state"
)

func TestARunOfIgnoredFixesIsOneAlertAndNoSignOfLife(t *testing.T) {
	r := newTrip(t, silenceOf(10))
	ahead := func() {
		r.wait(3).send(fleet.Fix{At: r.Now().Add(8 * time.Hour), Position: at(0, 0)})
	}
	ahead()
	ahead()
	r.expect("")
	ahead()
	r.expect("ignored")
	ahead()
	ahead()
	r.expect("silent")
	if status := r.status(); status.Ignored != (fleet.Ignored{Future: 5}) || status.Ignoring != fleet.ReasonFuture {
		t.Errorf("got %+v", status)
	}
	r.send(fleet.Fix{At: r.Now(), Position: at(0, 0)})
	if r.expect("resumed").status().Ignoring != 0 {
		t.Error("it is still shown as being ignored")
	}
}

func TestAVehiclesTimeZoneAndUnitApplyOnlyWhereItsDeviceNamesNone(t *testing.T) {
	r := newTrip(t, &fleet.DefineVehicle{ID: bus, TimeZone: state.Some("Europe/Berlin"), SpeedUnit: state.Some(fleet.SpeedUnitMps)})
	const tenKnots = 18.52
	for _, c := range []struct {
		clock   string
		unnamed bool
		want    string
		kmh     int
	}{
		{"2024-01-15T12:00:00Z", true, "11:00", 36}, {"2024-07-15T12:00:00Z", true, "10:00", 36}, {"2024-07-16T12:00:00Z", false, "12:00", 19},
	} {
		clock, _ := time.Parse(time.RFC3339, c.clock)
		r.send(fleet.Fix{At: clock, Position: at(0, 0), Speed: state.Some[float32](tenKnots), LocalTime: c.unnamed, AssumedKnots: c.unnamed})
		if got := r.status(); got.SeenAt.UTC().Format("15:04") != c.want || int(got.Speed+0.5) != c.kmh {
			t.Errorf("%s was taken for %v, at %v km/h", c.clock, got.SeenAt, got.Speed)
		}
	}
}

func TestAParkedDeviceThatSendsNothingDwellsOnce(t *testing.T) {
	depot := circle("z", at(0, 0), 200)
	depot.Rule.Dwell = 10 * time.Minute
	r := newTrip(t, depot)
	r.send(fleet.Fix{At: r.Now(), Position: at(0, 0)})
	r.expect("entered:z").wait(9).expect("").wait(1).expect("dwelt:z").wait(60)
	r.send(fleet.Fix{At: r.Now(), Position: at(300, 0)})
	r.expect("exited:z")

	r.wait(1).send(fleet.Fix{At: r.Now(), Position: at(0, 0), Speed: state.Some[float32](60)})
	r.wait(60).expect("entered:z") // it was moving when it went out of reach
}

func TestASilenceLimitReachesVehiclesThatHaveAlreadyStopped(t *testing.T) {
	r := newTrip(t).drive(at(0, 0)).wait(60)
	r.define(silenceOf(10))
	r.wait(9).expect("").wait(1).expect("silent").drive(at(1, 0)).expect("resumed")

	r.define(silenceOf(0))
	r.wait(60).drive(at(2, 0))
	r.define(silenceOf(10))
	r.wait(9).expect("")
}
