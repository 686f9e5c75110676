package files

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/table"
	"github.com/tandem-platform/tandem/internal/timetext"
	"github.com/tandem-platform/tandem/runtime/state"
)

// reading is a fix whose time is still text.
type reading struct {
	fix  fleet.Fix
	time string
	at   place
}

// place is a line, or else a feature.
type place struct {
	line    int
	feature string
}

func (p *positions) locate(at place, err error) error {
	if at.feature != "" {
		return fmt.Errorf("%s: %s: %w", p.name, at.feature, err)
	}
	return &table.RowError{File: p.name, Line: at.line, Err: err}
}

func (p *positions) skip(reason Reason, at place, cause error) {
	if p.skipped[reason]++; cause != nil {
		cause = p.locate(at, cause)
	}
	p.options.Skip(reason, cause)
}

func (p *positions) take(fix *fleet.Fix) error {
	p.taken++
	return p.options.Take(fix)
}

// date takes a fix if its time can be read.
func (p *positions) date(r *reading) (err error) {
	r.fix.At, err = p.times.Parse(r.time)
	switch {
	case r.time == "" || err == nil && (r.fix.At.Year() <= 1 || r.fix.At.Unix() == 0): // what programs write for none
		p.skip(NoTime, r.at, nil)
	case errors.Is(err, timetext.ErrAmbiguous):
		if p.undated = append(p.undated, *r); len(p.undated) > maxHeld {
			return p.settleDates()
		}
	case err != nil:
		p.skip(BadTime, r.at, err)
	case p.undated != nil && p.times.Order != "":
		return cmp.Or(p.settleDates(), p.take(&r.fix))
	default:
		return p.take(&r.fix)
	}
	return nil
}

func (p *positions) settleDates() (err error) {
	undated := p.undated
	p.undated = nil
	for i := range undated {
		r := &undated[i]
		if r.fix.At, err = p.times.Parse(r.time); err != nil {
			return p.locate(r.at, fmt.Errorf("%w; give --date-order dmy or mdy", err))
		} else if err := p.take(&r.fix); err != nil {
			return err
		}
	}
	return nil
}

// unnamed returns the vehicle for positions that name none, and may be on a track with a name.
func (p *positions) unnamed(track string) fleet.VehicleID {
	const maxBytes = 47
	return fleet.MustVehicleID(shorten(cmp.Or(p.options.Vehicle, track, Stem(p.name)), maxBytes))
}

// identify gives a fix the vehicle and route that its row names, or skips it.
func (p *positions) identify(r *reading, vehicle, route string) bool {
	vehicle = table.ID(vehicle)
	if p.options.Vehicle != "" && vehicle != table.ID(p.options.Vehicle) {
		p.skip(OtherVehicle, r.at, nil)
		return false
	}
	var vehicleErr, routeErr error
	if r.fix.Vehicle, vehicleErr = fleet.ParseVehicleID(vehicle); vehicle == "" {
		vehicleErr = errors.New("the vehicle is missing")
	}
	r.fix.Route, routeErr = fleet.ParsePlaceID(table.ID(route))
	err := cmp.Or(vehicleErr, routeErr, fleet.CheckID(vehicle))
	if err != nil {
		p.skip(BadID, r.at, err)
	}
	return err == nil
}

// position gives a fix its position, or skips it.
func (p *positions) position(r *reading, lat, lon string) bool {
	var err error
	if r.fix.Position, err = parsePoint(lat, lon); errors.Is(err, errNoPosition) {
		p.skip(NoFix, r.at, nil)
	} else if err != nil {
		p.skip(BadPosition, r.at, err)
	}
	return err == nil
}

// Devices write -1, or a huge number, for an accuracy or a speed that they do not know.

func setAccuracy(fix *fleet.Fix, metres float64) {
	fix.Accuracy = float32(min(max(0, metres), math.MaxFloat32))
}

func setSpeed(fix *fleet.Fix, kmh float64) {
	if kmh >= 0 && kmh <= fleet.MaxSpeed {
		fix.Speed = state.Some(float32(kmh))
	}
}
