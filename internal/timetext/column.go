package timetext

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	digits = "0123456789"

	fit      = "fit"       // the Format of seconds since fitEpoch
	fitEpoch = 631_065_600 // 1989-12-31, in Unix time
)

// Column reads the times in one column of a table. What one cell shows of their form holds for the others.
type Column struct {
	Order  DateOrder
	Zone   *time.Location // of times that name none; nil is UTC
	Format string         // a pattern such as DD/MM/YYYY HH:mm, or the unit of a count; empty to learn it

	// Earliest, if it is not zero, refuses a count that would be before this year, or over a year from now.
	Earliest int
	// MayBeFIT refuses a count of seconds that would also be in the past if it were from Garmin's FIT epoch, twenty years after Unix's.
	MayBeFIT bool
	// AllowDayNumbers reads 45000.25 as a spreadsheet does. Otherwise it is refused, since it could be seconds.
	AllowDayNumbers bool

	// These say that some time has named no zone, was a day number, was a count that
	// starts from nothing, or was in the hour that comes twice when the clocks go back.
	Zoneless, DayNumbers, Elapsed, Repeated bool

	counts, compact bool // how the cells that have only digits have been read
	swappable       bool // some date in ISO 8601 has had a day that could be a month
	years           yearDoubt
	zones           map[string]*time.Location
	series          map[string]*progress
	step            time.Duration // the latest of any series

	// The next row most often has the same date, and in a large fleet's file the same time.
	lastDate, lastRFC3339 parsed
}

type parsed struct {
	text string
	time time.Time
}

var (
	clockPattern = regexp.MustCompile(`(?i)^(.+?)(?:T|,? +|_| at )(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,9})\d*)?)? *(?:([AP])\.?M\b\.?)? *([^(\[]*?) *(?:[(\[](.*)[)\]])?$`)
	basicPattern = regexp.MustCompile(`^(\d{8})[T _-](\d\d)(\d\d)(\d\d)`) // ISO 8601 without separators
	rounded      = regexp.MustCompile(`^\d[.,]\d+E\+\d+$|^\d\d:\d\d[.,]\d$`)

	perSecond = map[string]int64{"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9, fit: 1}
	// Patterns are spelt as in a spreadsheet, or as for strftime.
	layoutOf = strings.NewReplacer("YYYY", "2006", "yyyy", "2006", "YY", "06", "yy", "06", "MMMM", "January", "MMM", "Jan", "MM", "01", "M", "1", "DD", "02", "dd", "02", "D", "2",
		"HH", "15", "H", "15", "hh", "03", "h", "3", "mm", "04", "ss", "05", "A", "PM", "Z", "Z07:00",
		"%Y", "2006", "%y", "06", "%B", "January", "%b", "Jan", "%a", "Mon", "%m", "01", "%d", "02", "%H", "15", "%I", "03", "%M", "04", "%S", "05", "%p", "PM", "%z", "Z0700")

	errNotTime = errors.New("is not a time; write it like 2024-01-31T09:30:00Z, or as seconds since 1970")
)

// Parse reads a date with a time of day, or a count since the Unix epoch.
func (p *Column) Parse(cell string) (time.Time, error) { return p.ParseIn(cell, "") }

// ParseIn is Parse for a file that states a zone. That overrules the Column's, and the cell's own overrules both.
func (p *Column) ParseIn(cell, stated string) (time.Time, error) {
	if len(cell) > len(time.DateTime) && cell[10] == 'T' && p.Format == "" {
		if cell == p.lastRFC3339.text {
			return p.lastRFC3339.time, nil
		} else if t, err := time.ParseInLocation(time.RFC3339, cell, time.UTC); err == nil {
			p.lastRFC3339 = parsed{cell, t}
			return t, nil
		}
	}
	t, zone, err := p.parseWall(cell)
	if err == nil && zone != utc {
		t, err = p.place(t, cmp.Or(zone, stated))
	}
	if err != nil {
		return time.Time{}, fmt.Errorf("%.40q %w", cell, err)
	}
	return t, nil
}

// parseWall returns what the clock showed, as if in UTC, and any zone that the cell names.
func (p *Column) parseWall(cell string) (wall time.Time, zone string, err error) {
	whole := cell[:len(cell)-len(strings.TrimLeft(cell, digits))]
	fraction := strings.TrimLeft(cell[len(whole):], ".,")
	switch {
	case p.Format != "" && perSecond[p.Format] == 0:
		return p.parsePattern(cell)
	case whole != "" && len(cell) <= len(whole)+1+len(fraction) && strings.Trim(fraction, digits) == "":
		return p.parseDigits(whole, fraction)
	case len(cell) >= len(time.DateTime) && cell[4] == '-' && cell[10] == ' ':
		if wall, err = time.Parse(time.DateTime, cell); err == nil { // the general way takes ten times as long
			p.swappable = p.swappable || cell[8:10] <= "12"
			return wall, "", nil
		}
	}
	text := basicPattern.ReplaceAllString(strings.Join(strings.Fields(cell), " "), "$1 $2:$3:$4")
	if parts := clockPattern.FindStringSubmatch(text); parts != nil {
		return p.parseClock(parts)
	} else if rounded.MatchString(cell) {
		return wall, "", errors.New("is a time that a spreadsheet has cut short; export the file again, or show the column in full before saving")
	}
	return wall, "", errNotTime
}

func (p *Column) parsePattern(cell string) (wall time.Time, zone string, err error) {
	layout := layoutOf.Replace(p.Format)
	if wall, err = time.Parse(layout, cell); err != nil || wall.Year() == 0 {
		return wall, "", fmt.Errorf("is not a date in the format %q", p.Format)
	} else if strings.Contains(layout, "Z07") {
		zone = utc
	}
	return wall.UTC(), zone, nil
}

func (p *Column) parseClock(parts []string) (wall time.Time, zone string, err error) {
	hour, minute, second, half := number(parts[2]), number(parts[3]), number(parts[4]), strings.ToUpper(parts[6])
	if hour > 23 || minute > 59 || second > 59 || half != "" && hour > 12 {
		return wall, "", errNotTime
	}
	if half != "" {
		hour %= 12
	}
	if half == "P" {
		hour += 12
	}
	if parts[1] != p.lastDate.text {
		p.lastDate.text = "" // this date may cast doubt on the last
		if p.lastDate.time, err = p.parseDate(parts[1], errNotTime); err != nil {
			return wall, "", err
		}
		p.lastDate.text = parts[1]
	}
	day := p.lastDate.time
	return time.Date(day.Year(), day.Month(), day.Day(), hour, minute, second, nanos(parts[5]), time.UTC), cmp.Or(parts[7], parts[8]), nil
}

// parseDigits reads a spreadsheet's day number, a time such as 202403140805, or a count since 1970.
func (p *Column) parseDigits(whole, fraction string) (wall time.Time, zone string, err error) {
	const compactLayout = "20060102150405"
	if days := number(whole); p.Format == "" && !p.counts && isDayNumber(days) && (nanos(fraction) != 0 || p.DayNumbers) {
		if !p.AllowDayNumbers {
			return wall, "", errors.New("looks like a spreadsheet's day number; format the column as a date and time")
		}
		p.DayNumbers = true
		precision := time.Second
		if len(fraction) >= 9 {
			precision = time.Millisecond
		}
		return dayOf(days).Add((time.Duration(nanos(fraction)) * 24 * 60 * 60).Round(precision)), "", nil
	}
	if n := min(len(whole), len(compactLayout)); p.Format == "" && !p.counts && n >= 10 && n%2 == 0 && len(whole) <= len(compactLayout)+3 {
		if wall, err = time.Parse(compactLayout[:n], whole[:n]); err == nil && isPlausible(wall, 1970) {
			p.compact = true
			return wall.Add(time.Duration(nanos(whole[n:] + fraction))), "", nil
		} else if p.compact {
			return wall, "", errNotTime
		}
	}
	wall, err = p.parseCount(whole, fraction)
	return wall, utc, err
}

// parseCount tells the unit by the size: 1e11 is the year 5138 in seconds, and 1973 in milliseconds.
func (p *Column) parseCount(whole, fraction string) (time.Time, error) {
	const mostElapsed = 10_000 // for the first time of a simulation, or of a logger with no clock
	count, err := strconv.ParseInt(whole, 10, 64)
	if err != nil {
		return time.Time{}, errors.New("is too large to be a time")
	}
	unit := cmp.Or(perSecond[p.Format], 1)
	if p.Format == fit && count != 0 {
		count += fitEpoch
	}
	for p.Format == "" && count/unit >= 1e11 {
		unit *= 1000
	}
	t := time.Unix(count/unit, (count%unit*1e9+int64(nanos(fraction)))/unit).UTC()
	if count == 0 || p.Format != "" || p.Earliest == 0 {
		return t, nil
	}
	p.Elapsed = p.Elapsed || !p.counts && count < mostElapsed
	if !p.Elapsed && !isPlausible(t, p.Earliest) {
		return t, fmt.Errorf("would be in %d as a count since 1970, which is not plausible", t.Year())
	} else if p.MayBeFIT && !p.Elapsed && count < started.Unix()-fitEpoch {
		return t, fmt.Errorf("would be in %d as seconds since 1970, or in %d as Garmin FIT counts them; give --column time=NAME:s or --column time=NAME:%s",
			t.Year(), t.Add(fitEpoch*time.Second).Year(), fit)
	}
	p.counts = true
	return t, nil
}

// The present is fixed at the start, so that no cell needs the clock.
var (
	started  = time.Now()
	nextYear = started.Year() + 1
)

func isPlausible(t time.Time, earliest int) bool { return t.Year() >= earliest && t.Year() <= nextYear }

// Join makes one time of a date and a time of day, with colons or without. A clock that is a whole time stands alone.
func Join(date, clock string) string {
	switch isCount := len(clock) <= 6 && strings.Trim(clock, digits) == ""; {
	case clock == "" || clock == date:
		return date
	case date == "", !isCount && !strings.Contains(clock[:min(3, len(clock))], ":"):
		return clock
	case strings.Contains(date, ":") && !strings.HasSuffix(date, " 00:00:00"): // so the other is some length of time
		return date
	case isCount && len(clock) <= 4 && clock != "0":
		clock = fmt.Sprintf("%02s:%02s", clock[:max(0, len(clock)-2)], clock[max(0, len(clock)-2):])
	case isCount:
		clock = fmt.Sprintf("%06s", clock)
		clock = clock[:2] + ":" + clock[2:4] + ":" + clock[4:]
	}
	return strings.TrimSuffix(date, " 00:00:00") + " " + clock
}

func number(text string) int {
	n, _ := strconv.Atoi(text) // anything else is 0
	return n
}

func nanos(fraction string) int {
	if fraction == "" {
		return 0
	}
	return number((fraction + "000000000")[:9])
}
