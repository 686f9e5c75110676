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

// DateOrder settles dates such as 01/02/2024.
type DateOrder string

// The orders. The zero value is to learn it from a date that can be read only one way.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
	YearFirst  DateOrder = "ymd" // which is never learnt
)

// ErrAmbiguous is wrapped by the error for a date that could be read two ways.
var ErrAmbiguous = errors.New("could have the day or the month first")

// Column reads the times in one column of a table, and learns their format as it goes.
type Column struct {
	Order DateOrder
	Zone  *time.Location // of times that name none; nil is UTC

	// AllowDayNumbers reads 45000.25 as a spreadsheet does. Otherwise it is refused, since it could be seconds.
	AllowDayNumbers bool

	// Zoneless says that some time has named no zone, and DayNumbers that some was a day number.
	Zoneless, DayNumbers bool
}

var (
	epochPattern = regexp.MustCompile(`^(\d{1,19})(?:[.,](\d{1,9})\d*)?$`)
	clockPattern = regexp.MustCompile(`(?i)^(.+?)(?:T|,? +|_)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,9})\d*)?)? *(?:([AP])\.?M\.?)? *(Z|UTC|GMT)? *(?:([+-])(\d\d?):?(\d\d)?)?(?: UTC)?$`)
	datePattern  = regexp.MustCompile(`^(\d{1,2})([/.-])(\d{1,2})[/.-](\d{4}|\d\d)$`)

	dateLayouts = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06",
		"Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "January 2 2006", "Mon, 2 Jan 2006", "Monday, January 2, 2006",
		"2 Jan 06", "2Jan2006", "2/Jan/2006", "2006-Jan-2", "Jan-2-2006", "Jan. 2, 2006", "Mon, Jan 2, 2006", "Mon Jan 2 2006", "Monday, 2 January 2006",
	}
	compactLayouts = []string{"20060102T150405Z0700", "20060102T150405", "20060102150405"}
)

// Parse reads a date with a time of day, or a count since the Unix epoch.
func (p *Column) Parse(cell string) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339, cell); err == nil {
		return t, nil
	}
	for i, layout := range compactLayouts {
		if t, err := time.ParseInLocation(layout, cell, cmp.Or(p.Zone, time.UTC)); err == nil && (i == 0 || len(cell) == len(layout)) {
			p.Zoneless = p.Zoneless || i > 0
			return t, nil
		}
	}
	if parts := epochPattern.FindStringSubmatch(cell); parts != nil {
		return p.parseCount(cell, parts[1], parts[2])
	}
	if parts := clockPattern.FindStringSubmatch(strings.Join(strings.Fields(cell), " ")); parts != nil {
		if t, err := p.parseClock(parts); err == nil {
			return t, nil
		} else if errors.Is(err, ErrAmbiguous) {
			return t, fmt.Errorf("%q %w", cell, err)
		}
	}
	return time.Time{}, fmt.Errorf("%.40q is not a time; write it like 2024-01-31T09:30:00Z, or as seconds since 1970", cell)
}

// ParseDate reads a date that has no time of day, and returns its midnight in UTC.
func (p *Column) ParseDate(cell string) (time.Time, error) {
	text := strings.TrimSuffix(cell, ".0") // which data tools add to whole numbers
	if days := number(text); p.AllowDayNumbers && isDayNumber(days) {
		p.DayNumbers = true
		return time.Date(1899, 12, 30+days, 0, 0, 0, 0, time.UTC), nil
	}
	day, err := p.parseDate(strings.Join(strings.Fields(text), " "))
	if errors.Is(err, ErrAmbiguous) {
		return day, fmt.Errorf("%q %w", cell, err)
	} else if err != nil {
		return day, fmt.Errorf("%.40q is not a date; write it like 2024-01-31", cell)
	}
	return day, nil
}

// isDayNumber allows the years 1954 to 2119.
func isDayNumber(days int) bool { return days > 20_000 && days < 80_000 }

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // anything else is 0
	return n
}

func nanos(fraction string) int { return number((fraction + "000000000")[:9]) }

func (p *Column) parseCount(cell, whole, fraction string) (time.Time, error) {
	days := number(whole)
	if !isDayNumber(days) || nanos(fraction) == 0 && !p.DayNumbers {
		return parseEpoch(cell, whole, fraction)
	} else if !p.AllowDayNumbers {
		return time.Time{}, fmt.Errorf("%.40q looks like a spreadsheet's day number; format the column as a date and time", cell)
	}
	p.Zoneless, p.DayNumbers = true, true
	precision := time.Second
	if len(fraction) == 9 {
		precision = time.Millisecond
	}
	clock := (time.Duration(nanos(fraction)) * 24 * 60 * 60).Round(precision)
	return time.Date(1899, 12, 30+days, 0, 0, int(clock/time.Second), int(clock%time.Second), cmp.Or(p.Zone, time.UTC)), nil
}

// parseEpoch tells the unit by the size: 1e11 is the year 5138 in seconds, and 1973 in milliseconds.
func parseEpoch(cell, whole, fraction string) (time.Time, error) {
	count, err := strconv.ParseInt(whole, 10, 64)
	if err != nil {
		return time.Time{}, fmt.Errorf("%.40q is too large to be a time", cell)
	}
	perSecond := int64(1)
	for count/perSecond >= 1e11 {
		perSecond *= 1000
	}
	return time.Unix(count/perSecond, (count%perSecond*1e9+int64(nanos(fraction)))/perSecond).UTC(), nil
}

var errNoSuchTime = errors.New("no such time")

func (p *Column) parseClock(parts []string) (time.Time, error) {
	hour, minute, second, half := number(parts[2]), number(parts[3]), number(parts[4]), strings.ToUpper(parts[6])
	if hour > 23 || minute > 59 || second > 59 || half != "" && hour > 12 || number(parts[9]) > 14 || number(parts[10]) > 59 {
		return time.Time{}, errNoSuchTime
	}
	if half != "" {
		if hour %= 12; half == "P" {
			hour += 12
		}
	}
	zone := cmp.Or(p.Zone, time.UTC)
	if parts[7] != "" || parts[8] != "" {
		zone = time.FixedZone("", number(parts[8]+"1")*(number(parts[9])*3600+number(parts[10])*60))
	} else {
		p.Zoneless = true
	}
	day, err := p.parseDate(parts[1])
	return time.Date(day.Year(), day.Month(), day.Day(), hour, minute, second, nanos(parts[5]), zone), err
}

// parseDate takes a year of two digits for the latest that is not after next year.
func (p *Column) parseDate(text string) (time.Time, error) {
	day, err := p.parseInOrder(text)
	if year := day.Year(); err == nil && !strings.Contains(text, strconv.Itoa(year)) {
		latest := time.Now().Year() + 1
		day = day.AddDate(latest-(latest-year+100)%100-year, 0, 0)
	}
	return day, err
}

func (p *Column) parseInOrder(text string) (time.Time, error) {
	parts := datePattern.FindStringSubmatch(text)
	if parts != nil && p.Order == YearFirst {
		return time.Parse("06/1/2", parts[1]+"/"+parts[3]+"/"+parts[4])
	} else if parts == nil {
		for _, layout := range dateLayouts {
			if day, err := time.Parse(layout, text); err == nil {
				return day, nil
			}
		}
		return time.Time{}, errNoSuchTime
	}
	year := "2006"[4-len(parts[4]):]
	numbers := parts[1] + "/" + parts[3] + "/" + parts[4]
	dayFirst, notDayFirst := time.Parse("2/1/"+year, numbers)
	monthFirst, notMonthFirst := time.Parse("1/2/"+year, numbers)
	switch {
	case p.Order != "", notDayFirst != nil && notMonthFirst != nil:
	case notMonthFirst != nil, parts[2] == "." && notDayFirst == nil: // nobody writes month.day.year
		p.Order = DayFirst
	case notDayFirst != nil:
		p.Order = MonthFirst
	case !dayFirst.Equal(monthFirst):
		return time.Time{}, ErrAmbiguous
	}
	if p.Order == MonthFirst {
		return monthFirst, notMonthFirst
	}
	return dayFirst, notDayFirst
}
