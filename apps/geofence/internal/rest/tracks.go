package rest

import (
	"errors"
	"io"
	"iter"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/track"
	"github.com/tandem-platform/tandem/apps/geofence/internal/trips"
	"github.com/tandem-platform/tandem/runtime/web"
)

// locatedAtOnce keeps the processor from its fixes for no longer than a batch of them takes.
const locatedAtOnce = 1000

var errNoRecorder = &api.Error{Status: http.StatusNotImplemented, Message: "no tracks are kept, since the console has no --recorder"}

// period is a part of a vehicle's track.
type period struct {
	vehicle      fleet.VehicleID
	since, until time.Time
}

// readPeriod also reads any further parameters.
func (s *service) readPeriod(r *http.Request, more parameters) (p period, err error) {
	if !s.system.HasRecorder() {
		return p, errNoRecorder
	}
	id, err := storedID(r.Context(), vehicles{s}, r.PathValue("id"))
	if err != nil {
		return p, err
	}
	p.vehicle, err = fleet.ParseVehicleID(id)
	if err != nil {
		return p, invalidField("id", err)
	}
	now := time.Now().UTC()
	moment := func(text string) (time.Time, error) { return api.ParseTime(text, now) }
	more["since"] = into(&p.since, moment)
	more["until"] = into(&p.until, moment)
	err = more.read(r)
	if err == nil && !p.until.IsZero() && p.until.Before(p.since) {
		err = invalidField("until", errors.New("it is before since"))
	}
	return p, err
}

func (s *service) pages(r *http.Request, p period) iter.Seq2[[]track.Point, error] {
	until := int64(math.MaxInt64)
	if !p.until.IsZero() {
		until = p.until.UnixMilli()
	}
	return func(yield func([]track.Point, error) bool) {
		for page, err := range s.system.Track(r.Context(), p.vehicle, p.since.UnixMilli(), until) {
			if errors.Is(err, fleet.ErrNoVehicle) {
				err = missing("vehicle", p.vehicle.String())
			}
			if !yield(page, err) {
				return
			}
		}
	}
}

func (s *service) exportTrack(format *trips.Format) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		file := download{w: w, mediaType: format.MediaType}
		p, err := s.readPeriod(r, file.parameters(format.Suffix))
		if err != nil {
			return err
		}
		if format.Suffix != "" {
			file.name = "track" + format.Suffix
		}
		return file.send(func(to io.Writer) error {
			out, err := format.Begin(to, p.vehicle.String())
			if err != nil {
				return err
			}
			for page, err := range s.pages(r, p) {
				if err == nil {
					err = out.Add(page)
				}
				if err != nil {
					return err
				}
			}
			return out.End()
		})
	}
}

func (s *service) getReport(w http.ResponseWriter, r *http.Request) error {
	reporter := trips.Reporter{LeastStop: 5 * time.Minute}
	p, err := s.readPeriod(r, parameters{"stop": into((*api.Duration)(&reporter.LeastStop), api.ParseDuration)})
	if err != nil {
		return err
	}
	err = fleet.Within("stop", reporter.LeastStop, 10*time.Second, fleet.MaxDuration)
	if err != nil {
		return invalid(err)
	}
	catalogue, err := s.catalogue(r.Context())
	if err != nil {
		return err
	}
	reporter.MaxGap = catalogue.Settings.MaxGap
	for page, err := range s.pages(r, p) {
		if err != nil {
			return err
		}
		for points := range slices.Chunk(page, locatedAtOnce) {
			located, err := ask(r.Context(), s.system.Processor.Locate, &fleet.Locate{Vehicle: p.vehicle, Points: track.Encode(points)})
			if err != nil {
				return err
			}
			reporter.Add(points, located.Runs)
		}
	}
	web.WriteJSON(w, http.StatusOK, reporter.Finish(p.vehicle.String()))
	return nil
}
