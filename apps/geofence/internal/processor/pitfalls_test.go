package processor_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/apptest"
)

// Each of these is a failure that users of some other geofencing system have reported.

func TestAcrossTheAntimeridian(t *testing.T) {
	for _, east := range []float64{-178, 182} {
		r := newTrip(t, polygon("z", []fleet.Point{lonLat(170, -5), lonLat(east, -5), lonLat(east, 5), lonLat(170, 5)}),
			route("r", 100, lonLat(170, 0), lonLat(east, 0)), assign("r"))
		r.drive(lonLat(176, 0)).expect("entered:z").drive(lonLat(179.9999, 0), lonLat(-179.9999, 0), lonLat(181, 0)).expect("")
		r.drive(lonLat(-176, 0)).expect("left_route:r exited:z").drive(lonLat(1, 0)).expect("")
	}
}

func TestARingAroundAPole(t *testing.T) {
	for _, sign := range []float64{1, -1} {
		r := newTrip(t, polygon("cap", []fleet.Point{lonLat(0, sign*80), lonLat(90, sign*80), lonLat(180, sign*80), lonLat(-90, sign*80)}))
		r.drive(lonLat(0, sign*89)).expect("entered:cap").drive(lonLat(180, sign*89.5), lonLat(7, sign*90)).expect("")
		r.drive(lonLat(0, sign*79)).expect("exited:cap").drive(lonLat(0, -sign*89)).expect("")
	}
}

func TestAHoleIsOutsideHoweverTheRingsAreWound(t *testing.T) {
	for windings := range 4 {
		rings := [][]fleet.Point{box(0, 0, 900, 900), box(300, 300, 600, 600)}
		for i, ring := range rings {
			if windings>>i&1 == 1 {
				slices.Reverse(ring)
			}
		}
		r := newTrip(t, polygon("z", rings...))
		r.drive(at(450, 450)).expect("").drive(at(100, 450)).expect("entered:z").drive(at(450, 450)).expect("exited:z")
	}
}

func TestParkedOnAnEdge(t *testing.T) {
	for name, c := range map[string]struct{ accuracy, margin float32 }{"by accuracy": {accuracy: 10}, "by a margin": {margin: 20}} {
		for start, want := range map[float64]string{-500: "left_route:r", 0: "entered:z"} {
			t.Run(name, func(t *testing.T) {
				r := newTrip(t, polygon("z", box(-900, -100, 900, 100)), route("r", 100, at(-900, 0), at(900, 0)), assign("r"),
					settings(func(s *fleet.Settings) { s.Margin = c.margin }))
				r.drive(at(0, start)).expect(want)
				random := rand.New(rand.NewPCG(1, 2))
				for i := range 200 {
					r.send(fleet.Fix{Position: at(36*random.Float64()-18, -100+36*random.Float64()-18), Accuracy: c.accuracy})
					if i == 100 {
						r.send(fleet.Fix{Position: at(0, 3000), Accuracy: 5000})
					}
				}
				if r.expect(""); r.ignored() != (fleet.Ignored{Inaccurate: 1}) {
					t.Errorf("ignored %+v", r.ignored())
				}
			})
		}
	}
}

func TestWithNoRecorderABufferedFixIsNoEntry(t *testing.T) {
	r := newTrip(t, circle("z", at(0, 0), 50))
	r.send(fleet.Fix{At: time.Unix(100, 0), Position: at(500, 0)})
	r.send(fleet.Fix{At: time.Unix(50, 0), Position: at(0, 0)})
	if r.expect(""); r.ignored() != (fleet.Ignored{Stale: 1}) {
		t.Errorf("ignored %+v", r.ignored())
	}
}

func TestNoPositionIsNoExit(t *testing.T) {
	r := newTrip(t, circle("z", at(0, 0), 50)).drive(at(0, 0), fleet.Point{}, at(1, 1)).expect("entered:z")
	if r.ignored() != (fleet.Ignored{NoPosition: 1}) {
		t.Errorf("ignored %+v", r.ignored())
	}
}

func TestFixesOnEitherSideAreOneCrossing(t *testing.T) {
	for _, zone := range []*fleet.DefineZone{circle("z", at(0, 0), 10), polygon("z", box(-5, -5, 5, 5))} {
		for _, distance := range []float64{30, 40_000} {
			newTrip(t, zone).drive(at(-distance, 1), at(distance, -1), at(distance, 500), at(-distance, 500)).expect("crossed:z")
		}
	}
}

func TestSwappedAxesAreRefusedWithAHint(t *testing.T) {
	r := newTrip(t)
	err := apptest.On(r.App, fleet.Fixes).Send(&fleet.Fix{Vehicle: bus, At: r.Now(), Position: lonLat(3.1, 101.38)})
	if err == nil || !strings.Contains(err.Error(), "latitude 101.38 is out of range; are latitude and longitude swapped?") || r.status().Fixes != 0 {
		t.Errorf("got error %v", err)
	}
}

// Halfway between two places at 60° that are 10° apart, the great circle is at
// atan(tan 60° / cos 5°), which is 10.5 km north of the parallel.
func TestALongEdgeIsAGreatCircle(t *testing.T) {
	const middle = 60.094499
	west, east := lonLat(0, 60), lonLat(10, 60)
	r := newTrip(t, route("r", 5, west, east), assign("r"), polygon("z", []fleet.Point{west, east, lonLat(5, 59)}))
	r.drive(lonLat(5, middle-0.00002)).expect("entered:z").drive(lonLat(5, middle+0.00002)).expect("exited:z")
	r.drive(lonLat(5, 60)).expect("left_route:r entered:z")
}

func TestExitComesBeforeEnter(t *testing.T) {
	a, b := polygon("a", box(0, 0, 900, 900)), polygon("b", box(900, 0, 1800, 900))
	r := newTrip(t, a, b)
	r.drive(at(800, 400)).expect("entered:a").drive(at(1000, 400)).expect("exited:a entered:b").drive(at(800, 400)).expect("exited:b entered:a")
	a.Rule.Confirm = 3
	r.define(a)
	r.drive(at(1000, 400), at(800, 400), at(1000, 400), at(1000, 400)).expect("").drive(at(1000, 400)).expect("exited:a entered:b")
}

func TestParkedBetweenTwoZones(t *testing.T) {
	for _, side := range []float64{40, 100, 1000} {
		r, random := newTrip(t, polygon("a", box(-side, -side/2, 0, side/2)), polygon("b", box(0, -side/2, side, side/2))), rand.New(rand.NewPCG(1, 2))
		r.drive(at(-side/2, 0)).expect("entered:a")
		for range 200 {
			r.send(fleet.Fix{Position: at(36*random.Float64()-18, 36*random.Float64()-18), Accuracy: 10})
		}
		r.expect("")
	}
}

func TestAFixFromTheFutureMakesNoneStale(t *testing.T) {
	r := newTrip(t, circle("z", at(0, 0), 50))
	r.send(fleet.Fix{At: r.Now().AddDate(3, 0, 0), Position: at(500, 0)})
	r.send(fleet.Fix{At: r.Now().AddDate(400, 0, 0), Position: at(500, 0)})
	r.send(fleet.Fix{At: r.Now().Add(time.Minute), Position: at(0, 0)})
	if r.expect("entered:z"); r.ignored() != (fleet.Ignored{Future: 2}) {
		t.Errorf("ignored %+v", r.ignored())
	}
}

func TestSkippingReversingAndLoopingStayOnRoute(t *testing.T) {
	var loop []fleet.Point
	for i := range 100 {
		loop = append(loop, at(100*float64(i), 300*float64(i%2)))
	}
	loop = append(loop, at(9900, 2000), at(0, 2000), loop[0])
	r := newTrip(t, route("r", 20, loop...), assign("r"))
	r.drive(loop[0], loop[1], loop[70], loop[69], loop[68], loop[5], loop[100], at(5000, 2010), loop[0], loop[1]).expect("")
	r.drive(at(5000, 1000)).expect("left_route:r")
}

func TestRoutesZonesAndVisitsOutlastAFailover(t *testing.T) {
	r := newTrip(t, route("r", 20, at(0, 0), at(900, 0)), assign("r"), circle("z", at(0, 0), 50))
	r.drive(at(0, 0)).expect("entered:z").Failover()
	r.drive(at(1, 0)).expect("").Failover()
	r.drive(at(0, 100)).Redeliver()
	r.expect("left_route:r exited:z")
}
