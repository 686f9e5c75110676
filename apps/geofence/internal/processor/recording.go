package processor

import (
	"encoding/binary"
	"errors"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/track"
	"github.com/tandem-platform/tandem/runtime/app"
)

// A message to the recorder for each fix would cost as much as judging the fix.
// So each vehicle's points gather in its Tail, and go about sixteen at a time.

const (
	wordBytes = 8
	tailBytes = len(tailWords) * wordBytes
)

var tailWords = [...]struct {
	get func(fleet.Tail) uint64
	set func(fleet.Tail, uint64)
}{
	{fleet.Tail.Word0, fleet.Tail.SetWord0}, {fleet.Tail.Word1, fleet.Tail.SetWord1},
	{fleet.Tail.Word2, fleet.Tail.SetWord2}, {fleet.Tail.Word3, fleet.Tail.SetWord3},
	{fleet.Tail.Word4, fleet.Tail.SetWord4}, {fleet.Tail.Word5, fleet.Tail.SetWord5},
	{fleet.Tail.Word6, fleet.Tail.SetWord6}, {fleet.Tail.Word7, fleet.Tail.SetWord7},
	{fleet.Tail.Word8, fleet.Tail.SetWord8}, {fleet.Tail.Word9, fleet.Tail.SetWord9},
	{fleet.Tail.Word10, fleet.Tail.SetWord10}, {fleet.Tail.Word11, fleet.Tail.SetWord11},
	{fleet.Tail.Word12, fleet.Tail.SetWord12}, {fleet.Tail.Word13, fleet.Tail.SetWord13},
	{fleet.Tail.Word14, fleet.Tail.SetWord14}, {fleet.Tail.Word15, fleet.Tail.SetWord15},
}

// recording is scratch space.
type recording struct {
	bytes  [2 * tailBytes]byte
	record fleet.Record
}

// add appends the fix of a step to its vehicle's tail.
func (r *recording) add(s *step) {
	tail, added := fleet.State(s.tx).Tails().GetOrAdd(s.fix.Vehicle)
	if added {
		if _, set := sweepTimer(s.tx).Due(); !set {
			sweepTimer(s.tx).After(sweepPeriod)
		}
	}
	point := track.Of(s.fix, s.at)
	point.Route = s.vehicle.RouteNumber()
	// The vehicle is where the tail ends, unless it has been seen since without a point.
	previous := track.At(s.fromAt, s.from)
	previous.Route = tail.LastRoute()
	if tail.Size() == 0 || previous.At != tail.LastAt() || !r.extend(tail, &previous, &point) {
		r.send(s.tx, tail)
		r.extend(tail, new(track.Point), &point)
	}
	tail.SetLastAt(point.At)
	tail.SetLastRoute(point.Route)
}

// extend reports false if there is no room.
func (r *recording) extend(tail fleet.Tail, previous, point *track.Point) bool {
	size := int(tail.Size())
	end := len(track.Append(r.bytes[:size], previous, point))
	if end > tailBytes {
		return false
	}
	binary.LittleEndian.PutUint64(r.bytes[end:], 0)
	for i := size / wordBytes; i*wordBytes < end; i++ {
		word := binary.LittleEndian.Uint64(r.bytes[i*wordBytes:])
		if kept := size - i*wordBytes; kept > 0 {
			word = word>>(8*kept)<<(8*kept) | tailWords[i].get(tail)
		}
		tailWords[i].set(tail, word)
	}
	tail.SetSize(uint8(end))
	return true
}

// read returns a tail's encoded points, which are valid until the recording is next used.
func (r *recording) read(tail fleet.Tail) []byte {
	for i, word := range &tailWords {
		binary.LittleEndian.PutUint64(r.bytes[i*wordBytes:], word.get(tail))
	}
	return r.bytes[:tail.Size()]
}

// points returns those of a vehicle's tail, if it has one.
func (r *recording) points(tx *app.Tx, id fleet.VehicleID) ([]track.Point, error) {
	tail, found := fleet.State(tx).Tails().Get(id)
	if !found {
		return nil, nil
	}
	return track.Decode(nil, r.read(tail))
}

// send empties a tail.
func (r *recording) send(tx *app.Tx, tail fleet.Tail) {
	if tail.Size() > 0 {
		r.record = fleet.Record{Vehicle: tail.Vehicle(), Points: r.read(tail)}
		fleet.Tracks.Send(tx, &r.record)
		tail.SetSize(0)
	}
}

// flush empties a vehicle's tail, if it has one.
func (r *recording) flush(tx *app.Tx, id fleet.VehicleID) {
	if tail, found := fleet.State(tx).Tails().Get(id); found {
		r.send(tx, tail)
	}
}

//tandem:handler
func (p *Processor) onGetUnrecorded(tx *app.Tx, m *fleet.GetUnrecorded) (*fleet.Unrecorded, error) {
	if p.recording == nil {
		return nil, errors.New("no tracks are kept, since the processor has no --subscribe reviews=RECORDER,RECORDER")
	}
	v, found := fleet.State(tx).Vehicles().Get(m.Vehicle)
	if !found {
		return new(fleet.Unrecorded), nil
	}
	points, err := p.recording.points(tx, m.Vehicle)
	if backlog, found := v.Backlog().Get(); found {
		points = append(points, backlog.Points().Slice()...)
	}
	fleet.Tracks.Send(tx, &fleet.Mark{Vehicle: m.Vehicle, At: tx.Now()})
	return &fleet.Unrecorded{Found: true, Points: track.Encode(points), Mark: tx.Now()}, err
}
