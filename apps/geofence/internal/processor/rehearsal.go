package processor

import (
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/track"
	"github.com/tandem-platform/tandem/runtime/app"
)

// rehearsal is what the rules make of a stretch of a track, when a stand-in drives it.
type rehearsal struct {
	alerts []finding
	actual fleet.Vehicle

	// As they are after the last point.
	stays              map[uint64]stay // by zone
	route              uint64
	offRoute, speeding bool
	isPresent          bool // that is where the real vehicle is

	tentative bool // of the point that is being judged
}

// finding is an alert of a rehearsal.
type finding struct {
	fleet.Alert
	// It follows a gap that more late fixes may yet fill, and they would give it an earlier time or undo it.
	tentative bool
}

type stay struct {
	enteredAt time.Time
	dwelt     bool
}

func (r *rehearsal) collect(alert *fleet.Alert) {
	r.alerts = append(r.alerts, finding{*alert, r.tentative})
}

// The last point is judged this many times more, as if the vehicle had stayed there.
// That settles the changes which the real vehicle has yet to confirm.
const settlingSteps = 32

// rehearse judges points by today's definitions, and changes nothing.
func (p *Processor) rehearse(tx *app.Tx, actual fleet.Vehicle, points []track.Point) (*rehearsal, error) {
	standIns := fleet.State(tx).StandIns()
	v, _ := standIns.GetOrAdd(actual.ID())
	defer standIns.Delete(actual.ID())
	v.SetSpeedLimit(actual.SpeedLimit())
	v.Join(groupsOf(actual))
	r := &rehearsal{actual: actual, stays: map[uint64]stay{}}
	var gaps gapWatch
	for i := 0; len(points) > 0 && i < len(points)+settlingSteps; i++ {
		point := &points[min(i, len(points)-1)]
		if !point.Unrouted || i == 0 {
			v.Follow(point.Route)
		}
		r.tentative = gaps.follows(point)
		s := step{fix: new(track.Fix(point)), at: track.Time(point), rehearsal: r}
		s.begin(tx, v)
		err := p.move(&s)
		if err != nil {
			return nil, err
		}
	}
	r.route = v.RouteNumber()
	r.offRoute = v.OffRoute()
	r.speeding = v.Speeding()
	r.isPresent = v.Position() == track.Position(new(track.At(actual.SeenAt(), actual.Position())))
	for zone, visit := range v.Visits().All() {
		if !visit.EnteredAt().IsZero() {
			r.stays[zone] = stay{visit.EnteredAt(), visit.Dwelt()}
		}
	}
	return r, nil
}

// gapWatch finds where a buffer seems not to have come whole: its last point is
// further from the next live one than any of its points is from the one before.
type gapWatch struct {
	previous *track.Point
	spacing  int64 // the widest in the latest run of late points
	open     bool
}

// follows takes the next point, and reports whether that comes after such a gap.
func (g *gapWatch) follows(point *track.Point) bool {
	previous := g.previous
	g.previous = point
	switch {
	case previous == nil:
	case point.Late:
		g.spacing = max(g.spacing, point.At-previous.At)
		g.open = false
	case previous.Late:
		g.open = 2*(point.At-previous.At) > 3*g.spacing
		g.spacing = 0
	}
	return g.open
}
