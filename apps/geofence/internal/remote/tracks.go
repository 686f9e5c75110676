package remote

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/track"
	"github.com/tandem-platform/tandem/internal/pace"
)

// A page may take this long, which covers a failover.
const pagePatience = 8 * time.Second

var errNoPage = errors.New("the processor or the recorder has not answered in 8 s, or the recorder is behind")

// Track yields the points of a period in pages, oldest first, or ends with an error. It has every
// fix that was acked before it began. Its times are milliseconds since 1970, and until is not included.
func (s *System) Track(ctx context.Context, vehicle fleet.VehicleID, since, until int64) iter.Seq2[[]track.Point, error] {
	return func(yield func([]track.Point, error) bool) {
		newest, mark, err := s.unrecorded(ctx, vehicle)
		request := fleet.GetTrack{Vehicle: vehicle, Since: since, Until: until, Mark: mark}
		for err == nil && request.Since < until {
			from := request.Since
			var recorded []track.Point
			recorded, request.Since, err = s.recorded(ctx, &request)
			inPage := slices.DeleteFunc(slices.Clone(newest), func(p track.Point) bool { return p.At < from || p.At >= request.Since })
			if err == nil && !yield(track.Merge(recorded, inPage), nil) {
				return
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// unrecorded returns the points that the processor still has, and the mark that follows those it has sent.
func (s *System) unrecorded(ctx context.Context, vehicle fleet.VehicleID) (points []track.Point, mark time.Time, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, pagePatience, errNoPage)
	defer cancel()
	reply, err := s.Processor.GetUnrecorded(ctx, &fleet.GetUnrecorded{Vehicle: vehicle})
	if err != nil {
		return nil, mark, err
	}
	if !reply.Found {
		return nil, mark, fleet.ErrNoVehicle
	}
	points, err = track.Decode(nil, reply.Points)
	return points, reply.Mark, err
}

func (s *System) recorded(ctx context.Context, request *fleet.GetTrack) (points []track.Point, next int64, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, pagePatience, errNoPage)
	defer cancel()
	backoff := pace.Backoff{First: time.Millisecond, Longest: 50 * time.Millisecond}
	for {
		page, err := s.Recorder.GetTrack(ctx, request)
		if err != nil {
			return nil, 0, err
		}
		if !page.Behind {
			points, err = track.Decode(nil, page.Points)
			return points, page.Next, err
		}
		err = backoff.Wait(ctx)
		if err != nil {
			return nil, 0, err
		}
	}
}
