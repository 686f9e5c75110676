// Package timetext reads times, ages and durations as people write them.
package timetext

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// ErrUnknown is wrapped by the error for text that is neither a time nor an age.
var ErrUnknown = errors.New("is not a time or an age")

var (
	timeOfDay   = regexp.MustCompile(`^\d\d?:\d\d`)
	compactDate = regexp.MustCompile(`^(?:19|20)\d{6}$`)
	lostPlus    = regexp.MustCompile(`(T[\d:.]+) (\d\d:?\d\d)$`) // a "+" that was not escaped in a URL arrives as a space
)

// Parse reads a date, a time of day, both, a count since 1970, "now", "today",
// "yesterday", or an age such as "90m" or "2 days ago".
//
// A time that names no zone is in now's. A command passes its machine's zone,
// and a server passes UTC, since it cannot know where its client is.
func Parse(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	midnight := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location())
	switch strings.ToLower(text) {
	case "now":
		return now, nil
	case "today":
		return midnight, nil
	case "yesterday":
		return midnight.AddDate(0, 0, -1), nil
	}
	if timeOfDay.MatchString(text) {
		return parseToday(text, now)
	}
	age := strings.TrimPrefix(text, "-")
	if ago, err := ParseDuration(strings.TrimSuffix(age, "ago")); err == nil && !bareNumber.MatchString(age) {
		return now.Add(-ago), nil
	}
	return parseDated(text, now.Location())
}

// parseToday refuses a time that has not passed: whoever asks for 23:50 just after midnight does not mean tonight.
func parseToday(text string, now time.Time) (time.Time, error) {
	column := Column{Zone: now.Location()}
	t, err := column.Parse(now.Format(time.DateOnly) + "T" + text)
	if err != nil {
		return time.Time{}, unknown(text)
	}
	if t.After(now) {
		yesterday := now.AddDate(0, 0, -1).Format(time.DateOnly)
		return time.Time{}, fmt.Errorf("%.40q is yet to come today; for an earlier day, give the date, as in %sT%.40s", text, yesterday, text)
	}
	return t, nil
}

func parseDated(text string, zone *time.Location) (time.Time, error) {
	spellings := []string{lostPlus.ReplaceAllString(text, "$1+$2"), text + " 00:00"}
	if compactDate.MatchString(text) {
		spellings = spellings[1:]
	}
	for _, spelling := range spellings {
		column := Column{Zone: zone}
		t, err := column.Parse(spelling)
		if errors.Is(err, ErrAmbiguous) {
			return time.Time{}, fmt.Errorf("%.40q %w; write it like 2024-01-31", text, ErrAmbiguous)
		}
		smallCount := bareNumber.MatchString(text) && t.Year() <= 1970 // more likely a year, or an age without its unit
		if err == nil && !smallCount && !t.IsZero() {
			return t, nil
		}
	}
	return time.Time{}, unknown(text)
}

func unknown(text string) error {
	return fmt.Errorf("%.40q %w; write it like 2024-01-31, 2024-01-31T09:30:00Z or 2h", text, ErrUnknown)
}
