package processor

import (
	"errors"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/track"
	"github.com/tandem-platform/tandem/runtime/app"
)

// A message to the recorder for each fix would cost as much as judging the fix.
// So each vehicle's points gather in its tail, and go about forty at a time.
//
// A point is encoded by how it differs from the one before, and a tail's last point is the vehicle's own
// time, position and route. So whatever changes one of those, and adds no point, must send the tail.

const maxTailBytes = 256

// record adds the fix of a step to its vehicle's tail. lastRoute is the vehicle's route before the fix.
func record(s *step, lastRoute uint64) {
	v := s.vehicle
	point := track.Of(s.fix, s.at)
	point.Route = v.RouteNumber()
	var room [track.MaxPointBytes]byte
	if size := v.TailLen(); size > 0 {
		previous := track.At(s.fromAt, s.from)
		previous.Route = lastRoute
		encoded := track.Append(room[:0], &previous, &point)
		if size+len(encoded) <= maxTailBytes {
			v.AppendTail(encoded)
			return
		}
		sendTail(s.tx, v)
	} else if _, set := sweepTimer(s.tx).Due(); !set {
		sweepTimer(s.tx).After(sweepPeriod)
	}
	v.AppendTail(track.Append(room[:0], new(track.Point), &point))
}

// sendTail empties a vehicle's tail.
func sendTail(tx *app.Tx, v fleet.Vehicle) {
	if v.TailLen() > 0 {
		fleet.Tracks.Send(tx, &fleet.Record{Vehicle: v.ID(), Points: v.Tail()})
		v.SetTail(nil)
	}
}

//tandem:handler
func (p *Processor) onGetUnrecorded(tx *app.Tx, m *fleet.GetUnrecorded) (*fleet.Unrecorded, error) {
	if !p.records {
		return nil, errors.New("no tracks are kept, since the processor has no --subscribe reviews=RECORDER,RECORDER")
	}
	v, found := fleet.State(tx).Vehicles().Get(m.Vehicle)
	if !found {
		return new(fleet.Unrecorded), nil
	}
	points, err := track.Decode(nil, v.Tail())
	if backlog, found := v.Backlog().Get(); found {
		points = append(points, backlog.Points().Slice()...)
	}
	fleet.Tracks.Send(tx, &fleet.Mark{Vehicle: m.Vehicle, At: tx.Now()})
	return &fleet.Unrecorded{Found: true, Points: track.Encode(points), Mark: tx.Now()}, err
}
