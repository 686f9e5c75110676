package processor_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/apptest"
)

// The bus drives along a line through a zone that runs from -100 to 100.
func TestVisits(t *testing.T) {
	for name, c := range map[string]struct {
		confirm uint16
		dwell   time.Duration
		path    []float64
		want    string
	}{
		"it starts outside":             {1, 0, []float64{0, 0, 200}, "entered:z exited:z"},
		"both take confirming":          {2, 0, []float64{-200, 0, 0, 200, 0, 200, 200}, "entered:z exited:z"},
		"one stray fix":                 {2, 0, []float64{-200, 0, -200, 0, -200}, ""},
		"too quick to confirm":          {3, 0, []float64{-200, -50, 50, 200}, "crossed:z"},
		"unconfirmed from the start":    {2, 0, []float64{0, 200}, ""},
		"dwelt once for each stay":      {1, 20 * time.Second, []float64{0, 0, 0, 0, 200, 0, 0, 0}, "entered:z dwelt:z exited:z entered:z dwelt:z"},
		"a stay that is just too short": {1, 20 * time.Second, []float64{0, 0, 200}, "entered:z exited:z"},
		"there and back":                {1, 0, []float64{-200, 200, -200}, "crossed:z crossed:z"},
		"a jump too long to trace":      {1, 0, []float64{-150e3, 150e3}, ""},
	} {
		for _, zone := range []*fleet.DefineZone{circle("z", at(0, 0), 100), polygon("z", box(-100, -100, 100, 100))} {
			t.Run(name, func(t *testing.T) {
				zone.Rule.Confirm, zone.Rule.Dwell = c.confirm, c.dwell
				r := newTrip(t, zone)
				for _, east := range c.path {
					r.drive(at(east, 0)).Failover()
				}
				r.expect(c.want)
			})
		}
	}
}

func TestNothingIsCrossedAfterALongGap(t *testing.T) {
	r := newTrip(t, circle("z", at(0, 0), 100)).drive(at(-200, 0))
	r.clock = r.clock.Add(time.Hour)
	r.drive(at(200, 0)).expect("")
}

func TestOneStepsAlertsAreInOrder(t *testing.T) {
	r := newTrip(t, circle("last", at(900, 0), 50), circle("between", at(400, 0), 50), circle("first", at(0, 0), 50), circle("all", at(0, 0), 5000))
	r.drive(at(0, 0)).expect("entered:first entered:all").drive(at(900, 0)).expect("exited:first crossed:between entered:last")
	if got := fmt.Sprint(r.status().Zones); got != "[all last]" {
		t.Errorf("it is in %s", got)
	}
}

func TestZonesChangeUnderAVehicle(t *testing.T) {
	r := newTrip(t).drive(at(0, 0))
	r.define(circle("z", at(0, 0), 100))
	r.drive(at(200, 0)).expect("").drive(at(50, 0)).expect("entered:z")
	r.define(circle("z", at(0, 0), 10))
	r.drive(at(50, 0)).expect("exited:z").drive(at(0, 0)).expect("entered:z")
	r.define(&fleet.RemoveZone{ID: fleet.MustPlaceID("z")}, circle("z", at(0, 0), 10))
	r.drive(at(0, 0)).expect("entered:z")
	r.define(&fleet.RemoveZone{ID: fleet.MustPlaceID("z")})
	r.drive(at(200, 0), at(0, 0)).expect("")
}

func TestTheLimitOnZonesAtOnce(t *testing.T) {
	r := newTrip(t)
	for i := range 1001 {
		r.define(circle(fmt.Sprint(i), at(0, 0), 100))
	}
	err := apptest.On(r.App, fleet.Fixes).Send(&fleet.Fix{Vehicle: bus, Position: at(0, 0)})
	if r.expect(""); err == nil || !strings.Contains(err.Error(), "touches 1001 zones") {
		t.Errorf("got error %v", err)
	}
}

func TestAPoorFixCanEnterANarrowPart(t *testing.T) {
	yard := polygon("z", box(5000, 0, 6000, 1000))
	yard.Rule.Polygons = append(yard.Rule.Polygons, [][]fleet.Point{box(-15, -15, 15, 15)})
	ringRoad := polygon("z", box(-15, -1000, 2000, 1000), box(15, -970, 1970, 970))
	for _, zone := range []*fleet.DefineZone{yard, ringRoad, circle("z", at(0, 0), 10)} {
		r := newTrip(t, zone)
		r.send(fleet.Fix{Position: at(0, 0), Accuracy: 30})
		r.expect("entered:z")
	}
}

func TestACrossingThatEndsInDoubtAndTurns(t *testing.T) {
	r := newTrip(t, circle("z", at(0, 0), 50))
	for _, place := range []fleet.Point{at(-200, 0), at(60, 0), at(60, 300)} {
		r.send(fleet.Fix{Position: place, Accuracy: 10})
	}
	r.expect("crossed:z")
}
