package files_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
)

// checkPlaces fails if a file gives anything that the master would refuse, or two places with one id.
func checkPlaces(t *testing.T, text string) {
	source, ids := files.FromBytes("f", []byte(text)), map[fleet.PlaceID]bool{}
	check := func(id fleet.PlaceID, err error) {
		if err := cmp.Or(err, fleet.CheckID(id.String())); err != nil || ids[id] {
			t.Errorf("%q: a repeat: %v; error %v", id, ids[id], err)
		}
		ids[id] = true
	}
	routes, _, _ := files.ReadRoutes(source, fleet.RouteRule{Corridor: 10})
	for _, route := range routes {
		check(route.ID, geo.CheckRoute(route.Rule))
	}
	clear(ids)
	zones, _, _ := files.ReadZones(source, fleet.ZoneRule{Radius: 10})
	for _, zone := range zones {
		check(zone.ID, geo.CheckZone(zone.Rule))
	}
}

func FuzzPlaces(f *testing.F) {
	for _, seeds := range []cases{geoJSONRoutes, xmlRoutes, zoneFiles, zoneSheets, routeSheets} {
		for text := range seeds {
			f.Add(text)
		}
	}
	f.Fuzz(checkPlaces)
}

// FuzzGTFS makes the zip itself, since a changed one would only fail its checksum.
func FuzzGTFS(f *testing.F) {
	f.Add(shapes, trips, stops, stopTimes)
	f.Fuzz(func(t *testing.T, shapes, trips, stops, stopTimes string) {
		checkPlaces(t, zipped("shapes.txt", shapes, "trips.txt", trips, "stops.txt", stops, "stop_times.txt", stopTimes))
	})
}

func FuzzPositions(f *testing.F) {
	for _, seeds := range []cases{csvPositions, trackPositions, nmeaPositions} {
		for text := range seeds {
			f.Add(text)
		}
	}
	f.Add(`{"data": [{"name": "a", "gps": [{"ts": 1710403500, "lat": 1, "lon": 2}]}]}`)
	f.Add("vehicle,Date,Time,UTC Time,lat,lon\na,2024-03-14,17:05,00:00,1,2")
	f.Add("$" + gga("235959") + "\n$" + rmc("000000", "010125")) // with no checksums to hide changes
	f.Fuzz(func(t *testing.T, text string) {
		taken := 0
		_, err := files.ReadPositions("f", strings.NewReader(text), files.PositionOptions{
			Skip: func(files.Reason, error) {},
			Take: func(fix *fleet.Fix) error {
				if err := cmp.Or(fix.Check(), fleet.CheckID(fix.Vehicle.String())); err != nil || fix.At.IsZero() {
					t.Errorf("got %s: %v", describe(fix), err)
				}
				taken++
				return nil
			},
		})
		if err == nil && taken == 0 {
			t.Error("there is neither a fix nor an error")
		}
	})
}

func FuzzRoster(f *testing.F) {
	f.Add("vehicle;route;speed limit\na;x;50 mph\nb;x;1.200\nTotal;2;110")
	f.Fuzz(func(t *testing.T, text string) {
		_, err := files.ReadRoster(files.FromBytes("f.csv", []byte(text)), func(files.Vehicle) error { return nil })
		if err != nil && !strings.HasPrefix(err.Error(), "f.csv") {
			t.Errorf("%v names no file", err)
		}
	})
}
