package processor_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/processor"
	"github.com/tandem-platform/tandem/apps/geofence/internal/track"
	"github.com/tandem-platform/tandem/apps/geofence/internal/track/tracktest"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/runtime/apptest"
	"github.com/tandem-platform/tandem/runtime/state"
)

// recordedTrip is a trip whose processor has a recorder, which the test plays.
type recordedTrip struct {
	*trip
	stored tracktest.Track
}

func newRecordedTrip(t *testing.T, definitions ...fleet.DefinitionsMessage) *recordedTrip {
	r := &recordedTrip{trip: &trip{App: apptest.New(t, processor.NewRecording), t: t, clock: time.Unix(0, 0)}}
	r.define(&fleet.DefineVehicle{ID: bus})
	r.define(definitions...)
	return r
}

// catchUp has the recorder take what it has been sent, and answer.
func (r *recordedTrip) catchUp() {
	for _, m := range apptest.On(r.App, fleet.Tracks).Received() {
		switch m := m.(type) {
		case *fleet.Record:
			testkit.Must(r.t, r.stored.Append(m.Points))
		case *fleet.RecordLate:
			r.review(m)
			testkit.Must(r.t, r.stored.Append(m.Points))
		}
	}
}

func (r *recordedTrip) review(m *fleet.RecordLate) {
	late, err := track.Decode(nil, m.Points)
	testkit.Must(r.t, err)
	stretch, err := r.stored.Stored().Stretch(late, 0, m.Context)
	testkit.Must(r.t, err)
	review := fleet.Review{Vehicle: bus, Known: track.Encode(stretch.Known), Late: track.Encode(stretch.Late), Repeats: uint64(len(late) - len(stretch.Late))}
	testkit.Must(r.t, apptest.On(r.App, fleet.Reviews).Send(&review))
}

func (r *recordedTrip) settle() *trip {
	r.Advance(time.Second)
	r.catchUp()
	r.Advance(10 * time.Second)
	return r.trip
}

func (r *recordedTrip) track() []track.Point {
	var unrecorded fleet.Unrecorded
	testkit.Must(r.t, apptest.On(r.App, fleet.Enquiries).Call(&fleet.GetUnrecorded{Vehicle: bus}, &unrecorded))
	r.catchUp()
	newest, err := track.Decode(nil, unrecorded.Points)
	testkit.Must(r.t, err)
	recorded, _, err := r.stored.Stored().Page(0, math.MaxInt64, math.MaxInt)
	testkit.Must(r.t, err)
	return track.Merge(recorded, newest)
}

func (r *trip) alerts() (alerts []fleet.Alert) {
	for _, m := range apptest.On(r.App, fleet.Alerts).Received() {
		alerts = append(alerts, m.(*fleet.Raise).Alert)
	}
	return alerts
}

func describe(alerts []fleet.Alert) (lines []string) {
	for _, alert := range alerts {
		lines = append(lines, fmt.Sprintf("%v:%v at %d, late %v", alert.Event, alert.Place, alert.At.Unix(), alert.Late))
	}
	return lines
}

func fixAt(second int64, position fleet.Point) fleet.Fix {
	return fleet.Fix{At: time.Unix(second, 0), Position: position}
}

func TestABufferedVisitRaisesItsAlertsOnceAndLeavesThePresent(t *testing.T) {
	depot := circle("z", at(0, 0), 200)
	depot.Rule.Dwell = 10 * time.Minute
	r := newRecordedTrip(t, depot)
	r.send(fixAt(100, at(-3000, 1000)))
	r.send(fixAt(3700, at(3000, 1000)))
	before := r.status()
	for range 2 {
		r.send(fixAt(2500, at(0, 0)))
		r.send(fixAt(700, at(0, 0)))
		r.Failover()
		r.send(fixAt(3100, at(1500, 1000)))
		r.settle()
	}
	got := describe(r.alerts())
	if want := []string{"entered:z at 700, late true", "dwelt:z at 2500, late true", "exited:z at 3100, late true"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	after := r.status()
	if after.Position != before.Position || !after.SeenAt.Equal(before.SeenAt) || len(after.Zones) > 0 || after.Fixes != 5 || r.ignored() != (fleet.Ignored{Stale: 3}) {
		t.Errorf("the vehicle is now %+v", after)
	}
}

func TestTwoPositionsInOneSecondBothCountAndTheirRetriesDoNot(t *testing.T) {
	r := newRecordedTrip(t, circle("z", at(0, 0), 50))
	for range 2 {
		r.send(fixAt(100, at(0, 0)))
		r.send(fixAt(100, at(0, 500)))
	}
	r.send(fixAt(110, at(0, 600)))
	r.send(fixAt(100, at(0, 0)))
	r.settle().expect("entered:z exited:z")
	if got := r.track(); len(got) != 3 || r.status().Fixes != 3 {
		t.Errorf("its track is %v", got)
	}
}

func TestALateAlertIsFollowedByItsOppositeThoughTheLiveFixesWereInDoubt(t *testing.T) {
	r := newRecordedTrip(t, circle("z", at(0, 0), 500), route("r", 500, at(0, 1000)), assign("r"), settings(func(s *fleet.Settings) {
		s.SpeedLimit = 100
		s.Margin = 50
	}))
	goes := func(second int64, north float64, kmh float32) {
		fix := fixAt(second, at(0, north))
		fix.Speed = state.Some(kmh)
		r.send(fix)
	}
	goes(100, 1000, 50)
	goes(300, 499, 98)
	goes(200, 0, 120)
	r.settle().expect("left_route:r entered:z speeding")
	goes(400, 1000, 50)
	r.expect("returned:r exited:z slowed")
}

// wander returns a drive that often changes its zone, its side of the route's corridor, and its side of the limit.
func wander(random *rand.Rand) (fixes []fleet.Fix) {
	var east, north float64
	for i := range int64(300) {
		east = max(-400, min(400, east+160*random.Float64()-80))
		north = max(-200, min(200, north+100*random.Float64()-50))
		point := track.At(time.Unix(1000+10*i, 0), at(east, north)) // to seven decimals, as devices give it
		fix := track.Fix(&point)
		fix.Speed = state.Some(float32(70 + 40*math.Sin(float64(i)/7)))
		fixes = append(fixes, fix)
	}
	return fixes
}

// sendWithDeadSpots holds back stretches, and sends each after some later fixes: perhaps shuffled, and perhaps twice.
func (r *recordedTrip) sendWithDeadSpots(random *rand.Rand, fixes []fleet.Fix) {
	take := func(least, spread int) []fleet.Fix {
		taken := slices.Clone(fixes[:min(len(fixes), least+random.IntN(spread))])
		fixes = fixes[len(taken):]
		return taken
	}
	for len(fixes) > 0 {
		before, held, after := take(1, 20), take(2, 40), take(1, 5)
		if random.IntN(2) == 0 && len(after) > 0 {
			random.Shuffle(len(held), func(i, j int) { held[i], held[j] = held[j], held[i] })
		}
		for _, fix := range slices.Concat(before, after, held) {
			r.send(fix)
		}
		r.Advance(time.Duration(random.IntN(2)) * time.Second)
		for _, fix := range take(0, 3) {
			r.send(fix)
		}
		r.catchUp()
		if random.IntN(3) == 0 {
			r.Failover()
			for _, fix := range held {
				r.send(fix)
			}
		}
	}
}

func TestLateFixesGiveTheSameAlertsAndTrackAsInOrder(t *testing.T) {
	definitions := []fleet.DefinitionsMessage{
		circle("a", at(-200, 0), 120), polygon("b", box(0, -90, 250, 150)), route("r", 100, at(-500, 0), at(500, 0)), assign("r"),
		settings(func(s *fleet.Settings) {
			s.SpeedLimit = 90
			s.Margin = 15
			s.MaxGap = 15 * time.Second // so that no line is drawn through a dead spot
		}),
	}
	byKind := func(a, b fleet.Alert) int {
		return cmp.Or(cmp.Compare(a.Event, b.Event), a.Place.Compare(b.Place), a.At.Compare(b.At))
	}
	isCrossing := func(a fleet.Alert) bool { return a.Event == fleet.EventCrossed }
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 2))
		fixes := wander(random)
		inOrder, late := newRecordedTrip(t, definitions...), newRecordedTrip(t, definitions...)
		for _, fix := range fixes {
			inOrder.send(fix)
		}
		late.sendWithDeadSpots(random, fixes)
		want, got := inOrder.settle().alerts(), late.settle().alerts()
		// A crossing that live fixes have shown cannot be taken back, though late ones may make it a stay.
		want, got = slices.DeleteFunc(want, isCrossing), slices.DeleteFunc(got, isCrossing)
		slices.SortFunc(want, byKind)
		slices.SortFunc(got, byKind)
		// A live fix may have raised an alert first, with its own time.
		isRight := func(got, want fleet.Alert) bool {
			return got.Event == want.Event && got.Place == want.Place && (got.At.Equal(want.At) || !got.Late && got.At.After(want.At))
		}
		if !slices.EqualFunc(got, want, isRight) || len(want) < 10 {
			t.Errorf("seed %d:\n got %v\nwant %v", seed, describe(got), describe(want))
		}
		isSamePoint := func(p track.Point, fix fleet.Fix) bool {
			want := track.Of(&fix, fix.At)
			return p.At == want.At && p.Lat == want.Lat && p.Lon == want.Lon && p.Speed == want.Speed
		}
		if !slices.EqualFunc(late.track(), fixes, isSamePoint) || late.status().Fixes != uint64(len(fixes)) {
			t.Fatalf("seed %d: its track has %d fixes, and its count is %d", seed, len(late.track()), late.status().Fixes)
		}
	}
}
