package recorder

import (
	"context"
	"errors"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/track"
	"github.com/tandem-platform/tandem/runtime/app"
)

// A handler may not read the disk, so each read is an effect. It is given the index as the handler saw it.

const (
	pagePoints   = 10_000
	pageDeadline = 30 * time.Second
)

//tandem:handler
func (*Recorder) onGetTrack(tx *app.Tx, m *fleet.GetTrack) (*fleet.TrackPage, error) {
	t, found := fleet.State(tx).Tracks().Get(m.Vehicle)
	if !found || t.Mark().Before(m.Mark) {
		return &fleet.TrackPage{Behind: true}, nil
	}
	tx.Start(&fleet.ReadTrack{Index: t.Index(), Since: m.Since, Until: m.Until, Ticket: tx.Defer(pageDeadline)})
	return nil, app.Later
}

//tandem:effect concurrency=8 attempts=3 backoff=20ms
func (r *Recorder) readTrack(ctx context.Context, _ app.Effect, m *fleet.ReadTrack) (*fleet.TrackPage, error) {
	points, next, err := r.disk.open(ctx, m.Index).Page(m.Since, m.Until, pagePoints)
	return &fleet.TrackPage{Points: track.Encode(points), Next: next}, err
}

//tandem:answer
func (*Recorder) onTrackRead(tx *app.Tx, m *fleet.ReadTrack, page *fleet.TrackPage, err error) error {
	if err != nil {
		return tx.Refuse(m.Ticket, errors.New("the track cannot be read: "+err.Error()))
	}
	return tx.Reply(m.Ticket, page)
}

//tandem:handler
func (r *Recorder) onRecordLate(tx *app.Tx, m *fleet.RecordLate) error {
	t, _ := fleet.State(tx).Tracks().GetOrAdd(m.Vehicle)
	tx.Start(&fleet.ReadContext{Vehicle: m.Vehicle, Index: t.Index(), Late: m.Points, Context: m.Context})
	return r.store(tx, m.Vehicle, m.Points)
}

// readContext runs one at a time, so that a vehicle's reviews keep their order.
//
//tandem:effect concurrency=1 backoff=20ms
func (r *Recorder) readContext(ctx context.Context, _ app.Effect, m *fleet.ReadContext) (*fleet.ContextRead, error) {
	late, err := track.Decode(nil, m.Late)
	if err != nil {
		return nil, err
	}
	stretch, err := r.disk.open(ctx, m.Index).Stretch(late, int(m.Done), m.Context)
	if err != nil {
		return nil, err
	}
	read := &fleet.ContextRead{Repeats: uint64(stretch.Done - int(m.Done) - len(stretch.Late)), Done: uint32(stretch.Done), More: stretch.Done < len(late)}
	if len(stretch.Late) > 0 {
		read.Known = track.Encode(stretch.Known)
		read.Late = track.Encode(stretch.Late)
	}
	return read, nil
}

// onContextRead leaves a dead letter if the track could not be read.
//
//tandem:answer
func (*Recorder) onContextRead(tx *app.Tx, m *fleet.ReadContext, read *fleet.ContextRead, err error) error {
	if err != nil {
		return err
	}
	fleet.Reviews.Send(tx, &fleet.Review{Vehicle: m.Vehicle, Known: read.Known, Late: read.Late, Repeats: read.Repeats})
	if read.More {
		m.Done = read.Done
		tx.Start(m)
	}
	return nil
}
