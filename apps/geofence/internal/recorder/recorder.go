// Package recorder keeps the vehicles' tracks, in retained segments. Its memory
// has only the roots of each vehicle's index.
package recorder

import (
	"errors"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/track"
	"github.com/tandem-platform/tandem/runtime/app"
)

//go:generate go tool tandem gen

const (
	maxChunkBytes   = 512 << 10
	maxSegmentBytes = 64 << 20
	// Tracks expire a segment at a time, so a segment is only this part of the retention.
	segmentsInRetention = 16
	expiryPeriod        = 10 * time.Second
)

// Recorder is the app's handlers.
type Recorder struct {
	disk     *Disk
	appender track.Appender
}

// New returns the handlers.
func New(disk *Disk) *Recorder { return &Recorder{disk: disk} }

func segmentOf(number uint64) app.Segment { return app.Segment{Stream: 1, First: number} }

//tandem:start
func (*Recorder) start(tx *app.Tx) error {
	fleet.State(tx).SetTrackRetention(fleet.TrackRetention{Bytes: 4 << 30, Age: 30 * 24 * time.Hour})
	fleet.Timer(tx, &fleet.ExpireTracks{}).Every(expiryPeriod)
	return nil
}

//tandem:handler
func (r *Recorder) onRecord(tx *app.Tx, m *fleet.Record) error {
	return r.store(tx, m.Vehicle, m.Points)
}

func (r *Recorder) store(tx *app.Tx, vehicle fleet.VehicleID, points []byte) error {
	if len(points) == 0 || len(points) > maxChunkBytes {
		return errors.New("a chunk must have from one point to 512 KiB of them")
	}
	f := fleet.State(tx)
	t, _ := f.Tracks().GetOrAdd(vehicle)
	index, open := t.Index(), f.OpenSegment()
	chunk, err := r.appender.Append(&index, points, open.Number, open.Size)
	if err != nil {
		return err
	}
	t.SetIndex(index)
	tx.Extend(segmentOf(open.Number), chunk)
	if open.Size == 0 {
		open.OpenedAt = tx.Now()
	}
	open.WrittenAt = tx.Now()
	open.Size += uint32(len(chunk))
	f.SetOpenSegment(open)
	if uint64(open.Size) >= min(maxSegmentBytes, f.TrackRetention().Bytes/segmentsInRetention) {
		seal(f)
		expire(tx)
	}
	return nil
}

//tandem:handler
func (*Recorder) onMark(tx *app.Tx, m *fleet.Mark) error {
	t, _ := fleet.State(tx).Tracks().GetOrAdd(m.Vehicle)
	if m.At.After(t.Mark()) {
		t.SetMark(m.At)
	}
	return nil
}

// onForgetTrack makes a track unreachable at once. Its bytes go when their segments expire.
//
//tandem:handler
func (*Recorder) onForgetTrack(tx *app.Tx, m *fleet.ForgetTrack) error {
	fleet.State(tx).Tracks().Delete(m.Vehicle)
	return nil
}

//tandem:handler
func (r *Recorder) onDefineTrackRetention(tx *app.Tx, m *fleet.DefineTrackRetention) error {
	err := m.Retention.Check()
	if err != nil {
		return err
	}
	fleet.State(tx).SetTrackRetention(m.Retention)
	return r.onExpireTracks(tx, nil)
}

//tandem:handler
func (*Recorder) onExpireTracks(tx *app.Tx, _ *fleet.ExpireTracks) error {
	f := fleet.State(tx)
	open, retention := f.OpenSegment(), f.TrackRetention()
	if open.Size > 0 && (tx.Now().Sub(open.OpenedAt) >= retention.Age/segmentsInRetention || uint64(open.Size) > retention.Bytes) {
		seal(f)
	}
	expire(tx)
	return nil
}

func seal(f fleet.Fleet) {
	open := f.OpenSegment()
	f.SealedSegments().Push(open)
	f.SetSealedBytes(f.SealedBytes() + uint64(open.Size))
	f.SetOpenSegment(fleet.SegmentInfo{Number: open.Number + 1})
}

func expire(tx *app.Tx) {
	f := fleet.State(tx)
	retention := f.TrackRetention()
	for {
		oldest, found := f.SealedSegments().Front()
		if !found || storedBytes(f) <= retention.Bytes && tx.Now().Sub(oldest.WrittenAt) < retention.Age {
			return
		}
		f.SealedSegments().Pop()
		f.SetSealedBytes(f.SealedBytes() - uint64(oldest.Size))
		tx.Drop(segmentOf(oldest.Number))
	}
}

func storedBytes(f fleet.Fleet) uint64 { return f.SealedBytes() + uint64(f.OpenSegment().Size) }

//tandem:query
func (*Recorder) onGetRecorder(tx *app.Tx, _ *fleet.GetRecorder) (*fleet.RecorderStatus, error) {
	f := fleet.State(tx)
	return &fleet.RecorderStatus{Retention: f.TrackRetention(), Bytes: storedBytes(f)}, nil
}
