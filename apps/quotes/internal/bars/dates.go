package bars

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/internal/table"
	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
	"github.com/tandem-platform/tandem/internal/timetext"
)

// meaning is what a file means by midnight. Many programs write each day as its midnight.
type meaning int

const (
	unknown meaning = iota
	wholeDay
	instant
)

var errMidnight = errors.New("midnight could be a whole day or a minute")

// dates reads those of one file.
type dates struct {
	times         timetext.Column
	midnight      meaning
	firstMidnight time.Time

	// The last that was read, which in a file of many symbols the next row nearly always repeats.
	date, clock string
	time        time.Time
	daily       bool
}

func (d *dates) parse(date, clock string) (t time.Time, daily bool, err error) {
	if date == d.date && clock == d.clock && date != "" {
		return d.time, d.daily, nil
	}
	if t, daily, err = d.parseText(join(date, clock)); err == nil && !daily {
		t, daily, err = d.classify(t)
	}
	if err = cmp.Or(err, market.CheckTime(t)); err != nil {
		return t, false, fmt.Errorf("date: %w", err)
	}
	d.date, d.clock, d.time, d.daily = date, clock, t, daily
	return t, daily, nil
}

// join takes a second column that is a time of day, with colons or without, or else a whole time.
func join(date, clock string) string {
	switch isCount := strings.Trim(clock, digits) == ""; {
	case clock == "" || clock == date:
		return date
	case strings.Contains(clock[:min(3, len(clock))], ":"):
		return date + " " + clock
	case isCount && len(clock) <= 4 && clock != "0":
		return fmt.Sprintf("%s %02s:%02s", date, clock[:max(0, len(clock)-2)], clock[max(0, len(clock)-2):])
	case isCount && len(clock) <= 6:
		clock = fmt.Sprintf("%06s", clock)
		return date + " " + clock[:2] + ":" + clock[2:4] + ":" + clock[4:]
	}
	return clock
}

func (d *dates) parseText(text string) (t time.Time, daily bool, err error) {
	// The commonest forms go first, since the general way takes ten times as long.
	if len(text) == len(time.DateOnly) && text[4] == '-' {
		if t, err = time.Parse(time.DateOnly, text); err == nil {
			return t, true, nil
		}
	} else if len(text) == len(time.DateTime) && text[10] == ' ' {
		if t, err = time.ParseInLocation(time.DateTime, text, cmp.Or(d.times.Zone, time.UTC)); err == nil {
			return t, false, nil
		}
	}
	if strings.Contains(text, ":") {
		t, err = d.times.Parse(text)
		return t, false, err
	}
	// A smaller count of seconds would be before 1974, and is more likely a row's number or a mistyped date.
	const shortestCount = 9
	if t, err = d.times.ParseDate(text); err != nil && (len(table.ID(text)) >= shortestCount || strings.Contains(table.ID(text), ".")) {
		if at, notTime := d.times.Parse(text); notTime == nil && at.Year() > 1970 {
			return at, false, nil
		}
	}
	return t, true, err
}

// classify takes midnight for a whole day once two have come with no other time.
func (d *dates) classify(t time.Time) (_ time.Time, daily bool, _ error) {
	if zone := d.times.Zone; zone != nil && !beginsADay(t) {
		t = t.In(zone) // pandas writes an exchange's midnight in UTC
	}
	isMidnight := beginsADay(t)
	switch {
	case d.midnight != unknown:
	case !isMidnight:
		d.midnight = instant
	case d.firstMidnight.IsZero(), d.firstMidnight.Equal(t):
		d.firstMidnight = t
		return t, false, errMidnight
	default:
		d.midnight = wholeDay
	}
	if isMidnight && d.midnight == wholeDay {
		return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC), true, nil
	}
	return t.UTC(), false, nil
}

func beginsADay(t time.Time) bool {
	hour, minute, second := t.Clock()
	return hour+minute+second+t.Nanosecond() == 0
}
