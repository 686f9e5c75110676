package processor

import (
	"cmp"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/track"
	"github.com/tandem-platform/tandem/runtime/app"
)

// Late fixes wait in their vehicle's backlog until its device pauses, so that
// a buffer is judged as a whole, in whatever order it was sent.

const (
	backlogPause   = 400 * time.Millisecond
	maxBacklogWait = time.Minute
	maxBacklog     = 10_000    // points of one vehicle
	maxBacklogs    = 1_000_000 // points of all
)

func backlogTimer(tx *app.Tx, id fleet.VehicleID) app.Timer {
	return fleet.Timer(tx, &fleet.SendBacklog{Vehicle: id})
}

func (p *Processor) addLate(s *step) {
	root := fleet.State(s.tx)
	point := track.Of(s.fix, s.at)
	point.Late = true
	point.Unrouted = !s.fix.NamesRoute()
	if point.Unrouted {
		point.Route = s.vehicle.RouteNumber()
	} else if route, found := root.Routes().Get(s.fix.Route); found {
		point.Route = route.Number()
	}
	backlog, _ := s.vehicle.Backlog().GetOrAdd()
	if backlog.Points().Len() == 0 {
		backlog.SetBegan(s.tx.Now())
	}
	backlog.Points().Append(point)
	root.SetBacklogPoints(root.BacklogPoints() + 1)
	backlogTimer(s.tx, s.fix.Vehicle).After(backlogPause)
	if backlog.Points().Len() == maxBacklog || root.BacklogPoints() > maxBacklogs || s.tx.Now().Sub(backlog.Began()) >= maxBacklogWait {
		p.sendBacklog(s.tx, s.vehicle)
	}
}

//tandem:handler
func (p *Processor) onSendBacklog(tx *app.Tx, m *fleet.SendBacklog) error {
	v, _ := fleet.State(tx).Vehicles().Get(m.Vehicle) // its removal cancels the timer
	p.sendBacklog(tx, v)
	return nil
}

func (p *Processor) sendBacklog(tx *app.Tx, v fleet.Vehicle) {
	points := takeBacklog(tx, v)
	if len(points) == 0 || !p.records {
		return
	}
	slices.SortStableFunc(points, func(a, b track.Point) int { return cmp.Compare(a.At, b.At) })
	sendTail(tx, v)
	fleet.Tracks.Send(tx, &fleet.RecordLate{Vehicle: v.ID(), Points: track.Encode(points), Context: p.zones.longestDwell})
}

func takeBacklog(tx *app.Tx, v fleet.Vehicle) []track.Point {
	backlog, found := v.Backlog().Get()
	if !found {
		return nil
	}
	points := backlog.Points().Slice()
	backlog.Points().Clear()
	backlogTimer(tx, v.ID()).Cancel()
	root := fleet.State(tx)
	root.SetBacklogPoints(root.BacklogPoints() - min(root.BacklogPoints(), uint64(len(points))))
	return points
}
