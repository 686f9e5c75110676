package files

import (
	"fmt"
	"io"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/parts"
	"github.com/tandem-platform/tandem/apps/internal/table"
	"github.com/tandem-platform/tandem/internal/timetext"
)

// maxHeld is how many fixes may wait for a later part of the file to settle them.
const maxHeld = 100_000

// Reason is why a position was skipped.
type Reason string

// The reasons.
const (
	BadRow       Reason = "a malformed row or sentence"
	BadChecksum  Reason = "a wrong checksum"
	BadID        Reason = "a missing or unusable vehicle or route"
	BadPosition  Reason = "an unreadable position"
	BadTime      Reason = "an unreadable time"
	NoTime       Reason = "no time"
	NoFix        Reason = "no fix"
	NotOnTrack   Reason = "a point beside the tracks"
	OtherVehicle Reason = "another vehicle than --vehicle"
)

// PositionOptions settle what a positions file leaves open, and say where its content goes.
type PositionOptions struct {
	Vehicle   string // the only one to read, or the name for a file that has none
	DateOrder timetext.DateOrder
	Zone      *time.Location // of times that name none; nil is UTC
	Choices   parts.Choices

	// Take is given each fix, which is reused. It has a time, and has passed its Check.
	Take func(*fleet.Fix) error
	// Skip is given the rest. The cause names the place in the file, and is nil if the file is not at fault.
	Skip func(reason Reason, cause error)
}

// earliestYear is for a count since 1970. There were no fixes before it, so an earlier one is some other kind of number.
const earliestYear = 1990

// ReadPositions reads CSV, .xlsx, GPX, NMEA, KML, JSON or GTFS-realtime, gzipped or
// not. The first four are streamed. It fails if the file has no usable fix.
func ReadPositions(name string, source io.Reader, options PositionOptions) (Report, error) {
	source, kind, err := unpack(name, source)
	if err != nil {
		return Report{}, err
	}
	options.Vehicle = table.ID(options.Vehicle)
	p := &positions{name: name, options: options, skipped: map[Reason]int{}}
	p.times = timetext.Column{Order: options.DateOrder, Zone: options.Zone, AllowDayNumbers: true, Earliest: earliestYear, MayBeFIT: true}
	schema := featureSchema
	if kind == plainText || kind == workbook {
		schema = PositionSchema
	}
	if p.matcher, err = schema.NewMatcher(options.Choices); err != nil {
		return Report{}, err
	} else if err := p.read(kind, source); err != nil {
		return Report{}, err
	} else if err := p.matcher.CheckChoices(); err != nil {
		return Report{}, fmt.Errorf("%s: %w", name, err)
	} else if err := p.releaseHeld(); err != nil {
		return Report{}, err
	}
	if err := p.checkUsable(); err != nil {
		return Report{}, err
	}
	return p.report(), nil
}

// positions is what the readers of every format share.
type positions struct {
	name    string
	options PositionOptions
	matcher *parts.Matcher
	notes   parts.Notes

	times    timetext.Column
	zone     string    // that the file states
	held     []reading // until a later date tells how to read theirs
	minutes  minutes
	unitless []parts.Part // the measures whose bare numbers cannot be used
	taken    int
	skipped  map[Reason]int
}

func (p *positions) read(kind format, source io.Reader) error {
	switch kind {
	case plainText, workbook:
		return p.readTable(source)
	case nmeaText:
		return p.readNMEA(source)
	case gpxText:
		return p.readGPX(source)
	case realtimeFeed:
		return p.readRealtime(source)
	case kmlText, jsonText, zipped:
		return p.readFeatures(source)
	case blank:
		return fmt.Errorf("%s is empty", p.name)
	}
	return fmt.Errorf("%s has no positions: it is not CSV, .xlsx, GPX, NMEA, KML, JSON or GTFS-realtime", p.name)
}

func (p *positions) report() Report {
	for _, n := range []struct {
		applies bool
		note    string
	}{
		{p.times.DayNumbers, "times such as 45000.25 are taken as a spreadsheet's, in days since 1900"},
		{p.times.Elapsed, "the times are small numbers, and are taken as seconds since 1970"},
		{p.times.Zoneless && p.options.Zone == nil, "times without a zone are taken as UTC; --time-zone changes that"},
		{p.times.Mixed(), timetext.MixedNote},
		{p.times.Repeated, "some times are in the hour that comes twice when the clocks go back, and are placed by the order of the rows"},
		{p.minutes.shared && !p.minutes.hasSeconds, "the times are cut to the minute, as a spreadsheet saves them, so fixes in one minute are taken in the order of the rows"},
	} {
		if n.applies {
			p.notes.Add(n.note, "")
		}
	}
	return Report{p.matcher.Understood(p.times.Describe), p.notes.Sentences(p.name)}
}

func (p *positions) timesAdvice() string {
	return "it cannot be replayed without " + p.matcher.Flag(timePart, "NAME") + ", but may serve as --routes or --zones"
}

func (p *positions) checkUsable() error {
	switch {
	case p.taken > 0:
		return nil
	case p.skipped[OtherVehicle] > 0:
		return fmt.Errorf("%s has no usable positions of vehicle %q", p.name, p.options.Vehicle)
	case p.skipped[BadTime] > 0:
		return fmt.Errorf("%s has no usable times; give another column or a format, as with %s", p.name, p.matcher.Flag(timePart, "NAME:DD/MM/YY HH:mm:ss"))
	case p.skipped[NoTime] > 0:
		return fmt.Errorf("%s has no times, only %s; %s", p.name, Count(p.skipped[NoTime], "point"), p.timesAdvice())
	case len(p.skipped) == 1 && p.skipped[NoFix] > 0:
		return fmt.Errorf("%s has no positions: the device never had a fix", p.name)
	case len(p.skipped) > 0:
		return fmt.Errorf("%s has no usable positions", p.name)
	}
	return fmt.Errorf("%s has no positions", p.name)
}
