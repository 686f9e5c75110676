package files

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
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

	// Take is given each fix, which is reused. It has a time, and has passed its Check.
	Take func(*fleet.Fix) error
	// Skip is given the rest. The cause names the place in the file, and is nil if the file is not at fault.
	Skip func(reason Reason, cause error)
}

// ReadPositions reads CSV, GPX, NMEA, KML or GeoJSON, gzipped or not. The
// first three are streamed. It fails if the file has no usable fix.
func ReadPositions(name string, source io.Reader, options PositionOptions) (notes []string, err error) {
	source, kind, err := unpack(name, source)
	if err != nil {
		return nil, err
	}
	p := &positions{name: name, options: options, times: timetext.Column{Order: options.DateOrder, Zone: options.Zone, AllowDayNumbers: true}, skipped: map[Reason]int{}}
	switch kind {
	case plainText, workbook:
		err = p.readCSV(source)
	case nmeaText:
		err = p.readNMEA(source)
	case gpxText:
		err = p.readGPX(source)
	case kmlText, jsonText, zipped:
		err = p.readFeatures(source)
	case blank:
		err = fmt.Errorf("%s is empty", name)
	default:
		err = fmt.Errorf("%s has no positions: it is not CSV, GPX, NMEA, KML or GeoJSON", name)
	}
	if err := cmp.Or(err, p.settleDates(), p.checkUsable()); err != nil {
		return nil, err
	}
	if notes = p.sentences(name); p.times.DayNumbers {
		notes = append(notes, name+": times such as 45000.25 are taken as a spreadsheet's, in days since 1900")
	}
	if p.times.Zoneless && options.Zone == nil {
		notes = append(notes, name+": times without a zone are taken as UTC; --time-zone changes that")
	}
	return notes, nil
}

// positions is what the readers of every format share.
type positions struct {
	name    string
	options PositionOptions
	notes
	times   timetext.Column
	undated []reading // whose dates can be read two ways, until a later one tells which
	taken   int
	skipped map[Reason]int
}

func (p *positions) checkUsable() error {
	switch {
	case p.taken > 0:
		return nil
	case p.skipped[OtherVehicle] > 0:
		return fmt.Errorf("%s has no usable positions of vehicle %q", p.name, p.options.Vehicle)
	case p.skipped[NoTime] > 0 && p.skipped[BadTime] == 0:
		return fmt.Errorf("%s has no times, only %s; it cannot be replayed, but may serve as --routes or --zones", p.name, Count(p.skipped[NoTime], "point"))
	case len(p.skipped) == 1 && p.skipped[NoFix] > 0:
		return fmt.Errorf("%s has no positions: the device never had a fix", p.name)
	case len(p.skipped) > 0:
		return fmt.Errorf("%s has no usable positions", p.name)
	}
	return fmt.Errorf("%s has no positions", p.name)
}
