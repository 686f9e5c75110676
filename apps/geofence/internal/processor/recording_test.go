package processor_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/track"
)

func TestATrackHasEachFixWithItsRouteWhateverComesBetween(t *testing.T) {
	routes := []string{"", "a", "b"} // by number
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		r := newRecordedTrip(t, route("a", 100, at(0, 0), at(900, 0)), route("b", 100, at(0, 0), at(0, 900)))
		var want []track.Point
		var last fleet.Fix
		number := 0
		for range 400 {
			r.clock = r.clock.Add(time.Minute)
			fix := fleet.Fix{At: r.clock, Position: at(900*random.Float64(), 900*random.Float64())}
			switch random.IntN(60) {
			case 0:
				number = random.IntN(len(routes))
				r.define(assign(routes[number]))
			case 1:
				number = 1 + random.IntN(2)
				fix.Route = fleet.MustPlaceID(routes[number])
			case 2: // a repeat, which only shows that the vehicle has stayed
				r.send(fleet.Fix{At: r.clock.Add(-time.Second), Stamped: true, Position: last.Position})
			case 3:
				r.Failover()
			}
			r.send(fix)
			last = fix
			point := track.Of(&fix, fix.At)
			point.Route = uint64(number)
			want = append(want, point)
		}
		if got := r.track(); !slices.Equal(got, want) {
			t.Errorf("seed %d: got %v, want %v", seed, got, want)
		}
	}
}
