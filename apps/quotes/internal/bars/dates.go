package bars

import (
	"cmp"
	"errors"
	"fmt"
	"time"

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
	text, zone string
	time       time.Time
	daily      bool
}

// parse leaves a moment in its zone, for timetext.Column.Follow.
func (d *dates) parse(text, zone string) (t time.Time, daily bool, err error) {
	if text == d.text && zone == d.zone && text != "" {
		return d.time, d.daily, nil
	}
	if t, daily, err = d.parseText(text, zone); err == nil && !daily {
		t, daily, err = d.classify(t)
	}
	if err = cmp.Or(err, market.CheckTime(t)); err != nil {
		return t, false, fmt.Errorf("date: %w", err)
	}
	d.text, d.zone = text, zone
	d.time, d.daily = t, daily
	return t, daily, nil
}

func (d *dates) parseText(text, zone string) (t time.Time, daily bool, err error) {
	// The commonest form goes first, since the general way takes ten times as long.
	if len(text) == len(time.DateOnly) && text[4] == '-' && d.times.Format == "" {
		if t, err = time.Parse(time.DateOnly, text); err == nil {
			return t, true, nil
		}
	}
	if d.times.IsDate(text) {
		t, err = d.times.ParseDate(text)
		return t, true, err
	}
	if t, err = d.times.ParseIn(text, zone); d.times.Elapsed {
		err = fmt.Errorf("%.40q is not a date", text)
	}
	return t, false, err
}

// classify takes midnight for a whole day once two have come with no other time.
func (d *dates) classify(t time.Time) (_ time.Time, daily bool, _ error) {
	day := t
	if zone := d.times.Zone; zone != nil && !beginsADay(t) {
		day = t.In(zone) // pandas writes an exchange's midnight in UTC
	}
	isMidnight := beginsADay(day)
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
		return time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, time.UTC), true, nil
	}
	return t, false, nil
}

func beginsADay(t time.Time) bool {
	hour, minute, second := t.Clock()
	return hour+minute+second+t.Nanosecond() == 0
}
