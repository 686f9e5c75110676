package master_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
	"github.com/tandem-platform/tandem/apps/geofence/internal/master"
	"github.com/tandem-platform/tandem/runtime/apptest"
	"github.com/tandem-platform/tandem/runtime/state"
)

func TestWhatIsRefusedIsNeitherKeptNorPassedOn(t *testing.T) {
	a, bus, place := apptest.New(t, master.New), fleet.MustVehicleID("bus"), fleet.MustPlaceID("p")
	for want, m := range map[string]fleet.AdminMessage{
		`"" cannot be an id`:                   &fleet.DefineVehicle{},
		"control character":                    &fleet.DefineVehicle{ID: fleet.MustVehicleID("a\x1b[2J")},
		`vehicle "bus": there is no route "p"`: &fleet.DefineVehicle{ID: bus, Route: state.Some(place)},
		"silence is 1ms":                       &fleet.DefineVehicle{ID: bus, Silence: state.Some(time.Millisecond)},
		`route "p": the corridor is 0 m`:       &fleet.DefineRoute{ID: place},
		`zone "p": the radius is 0`:            &fleet.DefineZone{ID: place},
		"max_accuracy is 0":                    &fleet.DefineSettings{},
	} {
		if err := apptest.On(a, fleet.Admin).Send(m); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %s", err, want)
		}
	}
	var catalogue fleet.Catalogue
	err := apptest.On(a, fleet.Admin).Call(&fleet.GetCatalogue{}, &catalogue)
	if passed := apptest.On(a, fleet.Definitions).Received(); err != nil || len(passed) > 0 || catalogue != (fleet.Catalogue{Settings: fleet.DefaultSettings()}) {
		t.Errorf("it has %+v, and passed on %v; error %v", catalogue, passed, err)
	}
}

func TestTheLargestRoutesCanBeListed(t *testing.T) {
	a, sizes := apptest.New(t, master.New), []int{1, 1, geo.MaxPoints, geo.MaxPoints, 1, 1, 1, 1}
	for i, size := range sizes {
		line := make([]fleet.Point, size)
		for j := range line {
			line[j] = fleet.Point{Lat: 1 + float64(j)*1e-6, Lon: 1}
		}
		definition := &fleet.DefineRoute{ID: fleet.MustPlaceID(fmt.Sprint(i)), Rule: fleet.RouteRule{Lines: [][]fleet.Point{line}, Corridor: 9}}
		if err := apptest.On(a, fleet.Admin).Send(definition); err != nil {
			t.Fatal(err)
		}
	}
	var pages []int
	for page := (fleet.RoutePage{}); pages == nil || !page.Next.IsZero(); pages = append(pages, len(page.Routes)) {
		if err := apptest.On(a, fleet.Admin).Call(&fleet.ListRoutes{From: page.Next, Limit: 3}, &page); err != nil {
			t.Fatal(err)
		}
	}
	if fmt.Sprint(pages) != "[2 1 1 3 1]" {
		t.Errorf("the pages hold %v", pages)
	}
}
