package files

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/parts"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

const day = 24 * time.Hour

// nmeaPositions makes one fix of the RMC and GGA sentences about each instant.
type nmeaPositions struct {
	*positions
	vehicle fleet.VehicleID
	waiting []instant // the latest, and before it any that came before the first date
	last    time.Time // the latest that has a date
}

// instant is a fix, whose time is zero unless an RMC has dated it.
type instant struct {
	fix   fleet.Fix
	clock time.Duration
}

func (p *positions) readNMEA(source io.Reader) error {
	n := nmeaPositions{positions: p, vehicle: fleet.MustVehicleID(p.unnamed(""))}
	err := eachSentence(source, n.add)
	if err == nil {
		err = n.release(true)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", p.name, err)
	}
	return nil
}

// fewestFields is how many a whole sentence has, with its name.
var fewestFields = map[string]int{"RMC": 10, "GGA": 7, "ZDA": 5}

func (n *nmeaPositions) add(sentence string, line int) error {
	body, sum, summed := strings.Cut(sentence, "*")
	if len(body) < 5 || body[0] == 'P' || fewestFields[body[2:5]] == 0 { // P is for a maker's own, such as PGRMC
		return nil
	}
	kind, fields := body[2:5], strings.Split(strings.TrimSpace(body), ",")
	var next instant
	var err error
	switch {
	case summed && !strings.HasPrefix(strings.ToUpper(sum), checksum(body)):
		err = unusable{BadChecksum, fmt.Errorf("the checksum is %.2q, and the sentence adds up to %s", sum, checksum(body))}
	case len(fields) < fewestFields[kind]:
		err = unusable{BadRow, fmt.Errorf("the %s sentence is cut short", kind)}
	case kind == "ZDA":
		n.noteDate(fields)
		return nil
	default:
		next, err = parseInstant(kind, fields)
	}
	if err != nil {
		return n.reject(place{line: line}, err)
	}
	return n.advance(next)
}

func (n *nmeaPositions) noteDate(zda []string) {
	clock, err := parseClock(zda[1])
	if date, notDate := time.Parse("2 1 2006", strings.Join(zda[2:5], " ")); err == nil && notDate == nil && date.Year() > 1980 {
		n.last = date.Add(clock)
	}
}

func parseInstant(kind string, fields []string) (i instant, err error) {
	position, valid := fields[2:6], fields[6] != "0" && fields[6] != ""
	if kind == "RMC" {
		position, valid = fields[3:7], fields[2] == "A" && (len(fields) < 13 || fields[12] != "N")
	}
	if !valid || position[0] == "" && position[2] == "" {
		return i, unusable{reason: NoFix}
	}
	lat, latErr := parseMinutes(position[0], position[1], "NS")
	lon, lonErr := parseMinutes(position[2], position[3], "EW")
	i.fix.Position = fleet.Point{Lat: lat, Lon: lon}
	if err := cmp.Or(latErr, lonErr, i.fix.Position.Check()); err != nil {
		return i, unusable{BadPosition, err}
	} else if i.clock, err = parseClock(fields[1]); err != nil {
		return i, unusable{BadTime, err}
	} else if kind != "RMC" {
		return i, nil
	}
	if knots, err := table.Decimal(fields[7]); err == nil {
		setSpeed(&i.fix, knots*parts.Knot)
	}
	if date, err := time.Parse("020106", fields[9]); err == nil {
		i.fix.At = date.Add(i.clock)
	} else if fields[9] != "" {
		return i, unusable{BadTime, fmt.Errorf("%.40q is not a date, ddmmyy", fields[9])}
	}
	return i, nil
}

func (n *nmeaPositions) advance(next instant) error {
	if len(n.waiting) > 0 {
		latest := &n.waiting[len(n.waiting)-1]
		if latest.clock == next.clock && latest.fix.At.IsZero() {
			*latest = next
			return nil
		} else if latest.clock == next.clock && (next.fix.At.IsZero() || next.fix.At.Equal(latest.fix.At)) {
			return nil
		} else if err := n.release(len(n.waiting) == maxHeld); err != nil {
			return err
		}
	}
	n.waiting = append(n.waiting, next)
	return nil
}

// release dates the fixes that wait, from the latest back, and takes them. If no date is known, they wait on unless it must.
func (n *nmeaPositions) release(must bool) error {
	near := n.last
	for i := range slices.Backward(n.waiting) {
		w := &n.waiting[i]
		switch {
		case !w.fix.At.IsZero():
		case near.IsZero() && must:
			n.makeUpDates()
		case near.IsZero():
			return nil
		default:
			w.fix.At = nearest(w.clock, near)
		}
		near = w.fix.At
	}
	for i := range n.waiting {
		fix := &n.waiting[i].fix
		fix.Vehicle, n.last = n.vehicle, fix.At
		if err := n.take(fix); err != nil {
			return err
		}
	}
	n.waiting = n.waiting[:0]
	return nil
}

// makeUpDates is for a log of GGA alone. It starts on a day that nobody will take for the true one.
func (n *nmeaPositions) makeUpDates() {
	n.notes.Add("there are only times of day, with no RMC or ZDA to date them", "the first is taken to be on 1970-01-01")
	last := time.Unix(0, 0).UTC().Add(n.waiting[0].clock)
	for i := range n.waiting {
		last = nearest(n.waiting[i].clock, last)
		n.waiting[i].fix.At = last
	}
}

// nearest returns the time with a clock reading that is within half a day of another, so that midnight turns the date.
func nearest(clock time.Duration, to time.Time) time.Time {
	return to.Add(-clock).Round(day).Add(clock)
}
