package timetext

import (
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

var (
	datePattern = regexp.MustCompile(`^(\d{1,2})([/.-])(\d{1,2})[/.-](\d{4}|\d\d)$`)
	dateLayouts = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-January-2006", "2-Jan-06",
		"Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "January 2 2006", "Mon, 2 Jan 2006", "Monday, January 2, 2006",
		"2 Jan 06", "2Jan2006", "2/Jan/2006", "2006-Jan-2", "Jan-2-2006", "Jan. 2, 2006", "Mon, Jan 2, 2006", "Mon Jan 2 2006", "Monday, 2 January 2006",
	}
)

// Settled reports whether no date can be ambiguous any more.
func (p *Column) Settled() bool { return p.Order != "" && !p.years.open() }

// Mixed reports whether some dates are in ISO 8601, and others have the year last. A spreadsheet
// that expects the other order converts just the days up to the 12th, and swaps them with their months.
func (p *Column) Mixed() bool { return p.swappable && p.years.first != nil }

// MixedNote says what Mixed means.
const MixedNote = "some dates are written with the year first and some not, as when a spreadsheet has converted only those that it could; their days and months may be swapped"

// IsDate reports whether a cell is for ParseDate, rather than for Parse: it has no time of day, and is no count.
func (p *Column) IsDate(cell string) bool {
	const shortestCount = 9
	text := strings.TrimSuffix(cell, ".0")
	isCount := strings.Trim(text, digits+".,") == "" && (len(text) >= shortestCount || strings.ContainsAny(text, ".,")) && strings.Count(text, ".") < 2
	return !isCount && p.Format == "" && !strings.Contains(cell, ":") && !basicPattern.MatchString(cell)
}

// ParseDate reads a date that has no time of day, and returns its midnight in UTC.
func (p *Column) ParseDate(cell string) (time.Time, error) {
	day, err := p.parseDate(strings.Join(strings.Fields(cell), " "), errNotDate)
	if err != nil {
		return day, fmt.Errorf("%.40q %w", cell, err)
	}
	return day, nil
}

var errNotDate = errors.New("is not a date; write it like 2024-01-31")

// isDayNumber allows the years 1954 to 2119.
func isDayNumber(days int) bool { return days > 20_000 && days < 80_000 }

func dayOf(days int) time.Time { return time.Date(1899, 12, 30+days, 0, 0, 0, 0, time.UTC) }

// parseDate takes a year of two digits for the latest that is not after next year.
func (p *Column) parseDate(text string, errInvalid error) (time.Time, error) {
	text = strings.TrimSuffix(text, ".0") // which data tools add to whole numbers
	if days := number(text); p.AllowDayNumbers && isDayNumber(days) {
		p.DayNumbers = true
		return dayOf(days), nil
	}
	day, err := p.parseInOrder(text)
	if err != nil && !errors.Is(err, ErrAmbiguous) {
		return day, errInvalid
	} else if year := day.Year(); !strings.Contains(text, strconv.Itoa(year)) {
		day = day.AddDate(nextYear-(nextYear-year+100)%100-year, 0, 0)
	}
	return day, err
}

func (p *Column) parseInOrder(text string) (day time.Time, err error) {
	parts := datePattern.FindStringSubmatch(text)
	if parts == nil {
		for _, layout := range dateLayouts {
			if day, err = time.Parse(layout, text); err == nil {
				break
			}
		}
		return day, err
	}
	year, numbers := "2006"[4-len(parts[4]):], parts[1]+"/"+parts[3]+"/"+parts[4]
	yearFirst, notYearFirst := time.Parse("06/01/02", numbers)
	if p.Order == YearFirst {
		return time.Parse("06/1/2", numbers)
	}
	isGiven := p.Order != "" && p.years.first == nil
	p.years.see(parts, !isGiven && notYearFirst == nil && yearFirst.Year() <= nextYear)
	dayFirst, notDayFirst := time.Parse("2/1/"+year, numbers)
	monthFirst, notMonthFirst := time.Parse("1/2/"+year, numbers)
	switch {
	case p.Order != "", notDayFirst != nil && notMonthFirst != nil:
	case notMonthFirst != nil, parts[2] == "." && notDayFirst == nil: // nobody writes month.day.year
		p.Order = DayFirst
	case notDayFirst != nil:
		p.Order = MonthFirst
	case !dayFirst.Equal(monthFirst) && !p.years.open():
		return day, ErrAmbiguous
	}
	if p.years.open() {
		return day, fmt.Errorf("%w, or the year", ErrAmbiguous)
	} else if p.Order == MonthFirst {
		return monthFirst, notMonthFirst
	}
	return dayFirst, notDayFirst
}

// yearDoubt judges whether dates such as 24-01-02 may begin with the year.
type yearDoubt struct {
	first               []string // the parts of the column's first date
	suspected, ruledOut bool
}

func (y *yearDoubt) open() bool { return y.suspected && !y.ruledOut }

// see goes by the habit of hyphens, and by days changing sooner than years do.
func (y *yearDoubt) see(parts []string, possible bool) {
	if y.first == nil {
		y.first = parts
	}
	sameStart, sameEnd := parts[1] == y.first[1], parts[4] == y.first[4]
	y.suspected = y.suspected || parts[2] == "-" || sameStart && !sameEnd
	y.ruledOut = y.ruledOut || !possible || !sameStart && sameEnd
}
