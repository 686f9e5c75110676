package processor_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
	"github.com/tandem-platform/tandem/apps/geofence/internal/processor"
	"github.com/tandem-platform/tandem/runtime/apptest"
	"github.com/tandem-platform/tandem/runtime/state"
)

var bus = fleet.MustVehicleID("bus")

// trip is one bus, whose fixes are ten seconds apart unless they say otherwise.
type trip struct {
	*apptest.App
	t     *testing.T
	clock time.Time
}

func newTrip(t *testing.T, definitions ...fleet.DefinitionsMessage) *trip {
	r := &trip{App: apptest.New(t, processor.New), t: t, clock: time.Unix(0, 0)}
	r.define(&fleet.DefineVehicle{ID: bus})
	r.define(definitions...)
	return r
}

func (r *trip) define(definitions ...fleet.DefinitionsMessage) {
	r.t.Helper()
	for _, m := range definitions {
		if err := apptest.On(r.App, fleet.Definitions).Send(m); err != nil {
			r.t.Fatal(err)
		}
	}
}

func (r *trip) send(fix fleet.Fix) {
	r.t.Helper()
	if fix.Vehicle = bus; fix.At.IsZero() {
		r.clock = r.clock.Add(10 * time.Second)
		fix.At = r.clock
	}
	if err := apptest.On(r.App, fleet.Fixes).Send(&fix); err != nil {
		r.t.Fatal(err)
	}
}

func (r *trip) drive(places ...fleet.Point) *trip {
	r.t.Helper()
	for _, place := range places {
		r.send(fleet.Fix{Position: place})
	}
	return r
}

// expect takes the alerts since its last call, each as EVENT:PLACE.
func (r *trip) expect(want string) *trip {
	r.t.Helper()
	var got []string
	for _, m := range apptest.On(r.App, fleet.Alerts).Received() {
		alert := m.(*fleet.Raise).Alert
		got = append(got, strings.TrimSuffix(fmt.Sprintf("%v:%v", alert.Event, alert.Place), ":"))
	}
	if strings.Join(got, " ") != want {
		r.t.Errorf("got %v, want [%s]", got, want)
	}
	return r
}

func (r *trip) ignored() fleet.Ignored {
	var summary fleet.Summary
	if err := apptest.On(r.App, fleet.Enquiries).Call(&fleet.GetSummary{}, &summary); err != nil {
		r.t.Fatal(err)
	}
	return summary.Ignored
}

func (r *trip) status() fleet.VehicleStatus {
	var page fleet.VehiclePage
	if err := apptest.On(r.App, fleet.Enquiries).Call(&fleet.GetVehicle{ID: bus}, &page); err != nil || len(page.Vehicles) != 1 {
		r.t.Fatal(page, err)
	}
	return page.Vehicles[0]
}

func lonLat(lon, lat float64) fleet.Point { return fleet.Point{Lat: lat, Lon: lon} }

// at is in metres from a place on the equator.
func at(east, north float64) fleet.Point {
	const degrees = 180 / math.Pi / geo.EarthRadius
	return lonLat(10+east*degrees, north*degrees)
}

func box(west, south, east, north float64) []fleet.Point {
	return []fleet.Point{at(west, south), at(east, south), at(east, north), at(west, north)}
}

func polygon(id string, rings ...[]fleet.Point) *fleet.DefineZone {
	return &fleet.DefineZone{ID: fleet.MustPlaceID(id), Rule: fleet.ZoneRule{Polygons: [][][]fleet.Point{rings}}}
}

func circle(id string, centre fleet.Point, radius float64) *fleet.DefineZone {
	return &fleet.DefineZone{ID: fleet.MustPlaceID(id), Rule: fleet.ZoneRule{Centre: centre, Radius: radius}}
}

func route(id string, corridor float64, line ...fleet.Point) *fleet.DefineRoute {
	return &fleet.DefineRoute{ID: fleet.MustPlaceID(id), Rule: fleet.RouteRule{Lines: [][]fleet.Point{line}, Corridor: corridor}}
}

func assign(id string) *fleet.DefineVehicle {
	return &fleet.DefineVehicle{ID: bus, Route: state.Some(fleet.MustPlaceID(id))}
}

func settings(change func(*fleet.Settings)) *fleet.DefineSettings {
	m := &fleet.DefineSettings{Settings: fleet.DefaultSettings()}
	change(&m.Settings)
	return m
}
