package files

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/table"
	"github.com/tandem-platform/tandem/internal/timetext"
)

// reading is a fix whose vehicle and time are still text.
type reading struct {
	fix        fleet.Fix
	located    bool // by its format, and not by its row
	vehicle    string
	time, zone string
	at         place
}

// place is a line, or else a feature.
type place struct {
	line    int
	feature string
}

func (p place) String() string { return cmp.Or(p.feature, fmt.Sprint("line ", p.line)) }

func (p *positions) locate(at place, err error) error {
	if at.feature != "" {
		return fmt.Errorf("%s: %s: %w", p.name, at.feature, err)
	}
	return &table.RowError{File: p.name, Line: at.line, Err: err}
}

func (p *positions) skip(reason Reason, at place, cause error) {
	p.skipped[reason]++
	if cause != nil {
		cause = p.locate(at, cause)
	}
	p.options.Skip(reason, cause)
}

// unusable is the error for a position that is skipped, while the rest of its file is read.
type unusable struct {
	reason Reason
	cause  error // nil if the file is not at fault
}

func (u unusable) Error() string { return string(u.reason) }

// reject skips a position that is unusable. Any other error refuses the file, and is returned with its place.
func (p *positions) reject(at place, err error) error {
	bad, isUnusable := errors.AsType[unusable](err)
	if !isUnusable {
		return p.locate(at, err)
	}
	p.skip(bad.reason, at, bad.cause)
	return nil
}

func (p *positions) take(fix *fleet.Fix) error {
	p.taken++
	p.minutes.see(fix)
	return p.options.Take(fix)
}

// date takes a fix if its time can be read. From an ambiguous date until a later one settles it, fixes are held in order.
func (p *positions) date(r *reading) (err error) {
	if r.time == "" {
		p.skip(NoTime, r.at, nil)
		return nil
	}
	r.fix.At, err = p.times.ParseIn(r.time, r.zone)
	if p.held == nil && !errors.Is(err, timetext.ErrAmbiguous) {
		return p.takeDated(r, err)
	}
	kept := table.Keep(r.vehicle, r.time, r.zone)
	r.vehicle, r.time, r.zone = kept[0], kept[1], kept[2]
	p.held = append(p.held, *r)
	if p.times.Settled() || len(p.held) > maxHeld {
		return p.releaseHeld()
	}
	return nil
}

func (p *positions) takeDated(r *reading, err error) error {
	switch {
	case errors.Is(err, timetext.ErrAmbiguous):
		return p.locate(r.at, fmt.Errorf("%w; give --date-order dmy, mdy or ymd", err))
	case err != nil:
		p.skip(BadTime, r.at, err)
	case r.fix.At.Unix() <= 0 && (r.fix.At.Year() <= 1 || r.fix.At.Unix() == 0): // what programs write for none
		p.skip(NoTime, r.at, nil)
	default:
		r.fix.At = p.times.Follow(r.vehicle, r.fix.At)
		return p.take(&r.fix)
	}
	return nil
}

func (p *positions) releaseHeld() (err error) {
	held := p.held
	p.held = nil
	for i := range held {
		r := &held[i]
		r.fix.At, err = p.times.ParseIn(r.time, r.zone)
		if err := p.takeDated(r, err); err != nil {
			return err
		}
	}
	return nil
}

// unnamed returns the vehicle for positions that name none, and may be on a track with a name.
func (p *positions) unnamed(track string) string {
	const maxBytes = 47
	return shorten(cmp.Or(p.options.Vehicle, tidy(track), Stem(p.name)), maxBytes)
}

// identify gives a fix its vehicle and route.
func (p *positions) identify(r *reading, route string) error {
	if err := table.CheckID(r.vehicle); err != nil {
		return err
	}
	if p.options.Vehicle != "" && r.vehicle != p.options.Vehicle {
		return unusable{reason: OtherVehicle}
	}
	if table.LooksRounded(r.vehicle) {
		p.notes.Add(roundedID, r.at.String())
	}
	if err := r.setIDs(route); err != nil {
		return unusable{BadID, err}
	}
	return nil
}

func (r *reading) setIDs(route string) (err error) {
	if r.vehicle == "" {
		return errors.New("the vehicle is missing")
	} else if r.fix.Vehicle, err = fleet.ParseVehicleID(r.vehicle); err != nil {
		return err
	} else if r.fix.Route, err = fleet.ParsePlaceID(route); err != nil {
		return err
	}
	return fleet.CheckID(r.vehicle)
}

const roundedID = "an id ends in zeros, as if a spreadsheet had rounded its last digits, so several vehicles may pass for one"

// minutes watches for times that a spreadsheet has cut to the minute.
type minutes struct {
	hasSeconds, shared bool
	minute             int64
	places             map[fleet.VehicleID]fleet.Point // in that minute
}

func (m *minutes) see(fix *fleet.Fix) {
	m.hasSeconds = m.hasSeconds || fix.At.Unix()%60 != 0
	if m.hasSeconds || m.shared {
		return
	} else if fix.At.Unix() != m.minute || m.places == nil {
		m.minute, m.places = fix.At.Unix(), map[fleet.VehicleID]fleet.Point{}
	}
	other, seen := m.places[fix.Vehicle]
	m.shared, m.places[fix.Vehicle] = seen && other != fix.Position, fix.Position
}
