package devices

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/timetext"
)

var (
	// A + that was not escaped arrives as a space.
	spacedOffset = regexp.MustCompile(`(:\d\d(?:\.\d+)?) (\d\d:?\d\d)$`)

	timeName = regexp.MustCompile(`time|date|stamp|epoch|^(t|dt|utc|when|at)$|_(at|ts)$`)
	// These are lengths of time, or are not times at all.
	otherName = regexp.MustCompile(`timeout|timer|time_?(zone|offset)|(up|run|idle|drive|driving|trip|life)_?time|(up|vali|candi)date`)
	dateValue = regexp.MustCompile(`^\d{4}-\d\d-\d\d[T ]\d\d:\d\d`)
)

// time returns the text of a form's time, which is empty only if nothing in the form looks like one.
func (f form) time() (string, error) {
	text := f.first("timestamp", "fixtime", "fix_time", "gpstime", "gps_time", "datetime", "tst", "ts")
	if text == "" {
		text = f["time"]
		if strings.Count(text, "-")+strings.Count(text, "/") < 2 && strings.Contains(text, ":") && f["date"] != "" {
			text = f["date"] + " " + text
		}
	}
	if text == "" {
		return "", f.checkNoTime()
	}
	if strings.Contains(text, " ") {
		text = spacedOffset.ReplaceAllString(text, "$1+$2")
	}
	return text, nil
}

// checkNoTime keeps a buffered fix from being dated now, because its time has a name that is not known.
func (f form) checkNoTime() error {
	var suspects []string
	for name, value := range f {
		if value != "" && (timeName.MatchString(name) && !otherName.MatchString(name) && strings.ContainsAny(value, "123456789") || dateValue.MatchString(value)) {
			suspects = append(suspects, name)
		}
	}
	if len(suspects) == 0 {
		return nil
	}
	return fmt.Errorf("%.40q looks like the fix's time; call it timestamp, or add timestamp=0 to have the fix dated on arrival", slices.Min(suspects))
}

// parseTime returns zero for a device that gives no time, and reports whether the time named no zone.
func parseTime(text string, now time.Time) (at time.Time, isLocal bool, err error) {
	if text == "" || text == "0" {
		return at, false, nil
	}
	var column timetext.Column
	at, err = column.Parse(text)
	return undoRollover(at, now), column.Zoneless, err
}

// undoRollover corrects a receiver whose count of weeks, which has ten bits, has wrapped.
func undoRollover(at, now time.Time) time.Time {
	const (
		day      = 24 * time.Hour
		rollover = 1024 * 7 * day
	)
	for _, behind := range [...]time.Duration{rollover, 2 * rollover} {
		// It may be from a buffer, or in a local time.
		if age := now.Sub(at.Add(behind)); age > -day && age < 30*day {
			return at.Add(behind)
		}
	}
	return at
}
