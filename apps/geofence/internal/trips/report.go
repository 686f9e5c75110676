package trips

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
	"github.com/tandem-platform/tandem/apps/geofence/internal/track"
)

// A vehicle has stopped while it stays this near to one fix, or within that fix's accuracy.
const stopMetres = 50

// Reporter sums up a track's points, which it is given in order.
type Reporter struct {
	LeastStop time.Duration
	MaxGap    time.Duration // for longer than this, a vehicle is not taken to be where it last was

	report api.Report
	zones  map[string]*api.ZoneTime
	last   sighting
	anchor sighting // where the vehicle may be stopped
	drift  float64  // the metres since the anchor, which count only if that is no stop
}

type sighting struct {
	at       time.Time
	position fleet.Point
	accuracy float64
	parked   bool // as far as its device says
	*fleet.Whereabouts
}

// Add takes some points, and where they are.
func (r *Reporter) Add(points []track.Point, runs []fleet.Whereabouts) {
	for i := range runs {
		for range runs[i].Points {
			fix := track.Fix(&points[0])
			r.add(sighting{track.Time(&points[0]), fix.Position, float64(fix.Accuracy), fix.Speed.Value <= track.ParkedKmh, &runs[i]})
			points = points[1:]
		}
	}
}

func (r *Reporter) add(now sighting) {
	if r.report.Fixes == 0 {
		r.report.From = now.at
		r.zones = map[string]*api.ZoneTime{}
		r.anchor = now
		r.last = sighting{at: now.at, position: now.position, Whereabouts: new(fleet.Whereabouts)}
	}
	r.report.Fixes++
	metres := geo.Distance(r.last.position, now.position)
	leftAt := r.last.at
	if woke := track.LeftAt(now.at, metres); r.last.parked && woke.After(leftAt) {
		leftAt = woke
	}
	r.spend(now, leftAt)
	if geo.Distance(r.anchor.position, now.position) <= max(stopMetres, r.anchor.accuracy, now.accuracy) {
		r.drift += metres
	} else {
		r.leave(leftAt)
		r.report.Distance += metres
		r.anchor = now
	}
	r.last = now
}

// spend gives the time since the last fix to the places where that was. Of a long gap, a place
// that the vehicle has left gets only the time until it can first have left.
func (r *Reporter) spend(now sighting, leftAt time.Time) {
	timeIn := func(stayed bool) api.Duration {
		if gap := now.at.Sub(r.last.at); stayed || gap <= r.MaxGap {
			return api.Duration(gap)
		}
		return api.Duration(leftAt.Sub(r.last.at))
	}
	if r.last.OffRoute {
		r.report.OffRoute += timeIn(now.OffRoute)
	}
	for _, id := range r.last.Zones {
		r.zones[id.String()].Time += timeIn(slices.Contains(now.Zones, id))
	}
	for _, id := range now.Zones {
		if slices.Contains(r.last.Zones, id) {
			continue
		}
		name := id.String()
		if r.zones[name] == nil {
			r.zones[name] = &api.ZoneTime{Zone: name}
		}
		r.zones[name].Visits++
	}
}

// leave ends the time at the anchor.
func (r *Reporter) leave(at time.Time) {
	if stayed := at.Sub(r.anchor.at); stayed >= r.LeastStop {
		stop := api.Stop{From: r.anchor.at, To: at.Truncate(time.Second), Lat: r.anchor.position.Lat, Lon: r.anchor.position.Lon, Zones: []string{}}
		for _, id := range r.last.Zones {
			stop.Zones = append(stop.Zones, id.String())
		}
		r.report.Stops = append(r.report.Stops, stop)
		r.report.Stopped += api.Duration(stayed)
	} else {
		r.report.Distance += r.drift
	}
	r.drift = 0
}

// Finish returns the report.
func (r *Reporter) Finish(vehicle string) *api.Report {
	report := &r.report
	if report.Fixes > 0 {
		r.leave(r.last.at)
	}
	whole := func(d api.Duration) api.Duration { return api.Duration(time.Duration(d).Round(time.Second)) }
	report.Vehicle = vehicle
	report.To = r.last.at
	report.Distance = math.Round(report.Distance)
	report.Stopped = whole(report.Stopped)
	report.OffRoute = whole(report.OffRoute)
	report.Stops = append([]api.Stop{}, report.Stops...)
	report.Zones = []api.ZoneTime{}
	for _, name := range slices.Sorted(maps.Keys(r.zones)) {
		zone := r.zones[name]
		zone.Time = whole(zone.Time)
		report.Zones = append(report.Zones, *zone)
	}
	return report
}
