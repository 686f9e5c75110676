package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/internal/table"
)

const day = 24 * time.Hour

// Duration is written like "5m", and read as ParseDuration does.
type Duration time.Duration

var (
	durationPart = regexp.MustCompile(`^(\d+(?:[.,]\d+)?) *([a-zµ]*) *`)
	clockSpan    = regexp.MustCompile(`^(\d+):([0-5]\d):([0-5]\d)$`)

	units = map[string]time.Duration{
		"ns": time.Nanosecond, "us": time.Microsecond, "µs": time.Microsecond, "ms": time.Millisecond,
		"s": time.Second, "sec": time.Second, "second": time.Second, "m": time.Minute, "min": time.Minute, "minute": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hour": time.Hour, "d": day, "day": day, "w": 7 * day, "week": 7 * day,
	}
)

// ParseDuration reads "1h30m", "90 days", a spreadsheet's "0:05:00", or a number of seconds.
func ParseDuration(text string) (Duration, error) {
	rest := clockSpan.ReplaceAllString(strings.ToLower(strings.TrimSpace(text)), "${1}h${2}m${3}s")
	if _, err := table.Decimal(rest); err == nil {
		rest += "s"
	}
	var total time.Duration
	for more := true; more; more = rest != "" {
		parts := durationPart.FindStringSubmatch(rest)
		if parts == nil || unitOf(parts[2]) == 0 {
			return 0, fmt.Errorf("%.40q is not a duration; write it like 90s, 5m, 2h or 7d", text)
		}
		count, err := table.Decimal(parts[1])
		nanos := math.Round(count * float64(unitOf(parts[2])))
		if err != nil || float64(total)+nanos >= 1<<62 {
			return 0, fmt.Errorf("%.40q is too long", text)
		}
		total, rest = total+time.Duration(nanos), rest[len(parts[0]):]
	}
	return Duration(total), nil
}

func unitOf(name string) time.Duration {
	if len(name) > len("ms") {
		name = strings.TrimSuffix(name, "s")
	}
	return units[name]
}

// String leaves out the minutes and seconds at the end, if they are zero.
func (d Duration) String() string {
	text := time.Duration(d).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// MarshalJSON writes a string.
func (d Duration) MarshalJSON() ([]byte, error) { return json.Marshal(d.String()) }

// UnmarshalJSON reads a string, or a number of seconds.
func (d *Duration) UnmarshalJSON(data []byte) (err error) {
	text := string(data)
	if unquoted, err := strconv.Unquote(text); err == nil {
		text = unquoted
	}
	*d, err = ParseDuration(text)
	return err
}

var compactDate = regexp.MustCompile(`^(?:19|20)\d{6}$`)

// ParseTime reads a date with or without a time of day, a count since 1970,
// "now", "today", "yesterday", or a duration before now. What names no zone is in that of now.
func ParseTime(text string, now time.Time) (time.Time, error) {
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
	if _, err := table.Decimal(text); err != nil {
		if ago, err := ParseDuration(strings.TrimPrefix(strings.TrimSuffix(text, "ago"), "-")); err == nil {
			return now.Add(-time.Duration(ago)), nil
		}
	}
	spellings := []string{withPlus(text), text + " 00:00"}
	if compactDate.MatchString(text) {
		spellings = spellings[1:]
	}
	for _, spelling := range spellings {
		times := table.Times{Zone: now.Location()}
		if t, err := times.Parse(spelling); errors.Is(err, table.ErrAmbiguous) {
			return t, fmt.Errorf("%.40q %w; write it like 2024-01-31", text, table.ErrAmbiguous)
		} else if err == nil && t.Year() > 1970 && t.Year() <= 2200 {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%.40q is not a time from 1971 to 2200; write it like 2024-01-31, 2024-01-31T09:30:00Z or 2h", text)
}

var lostPlus = regexp.MustCompile(`(T[\d:.]+) (\d\d:?\d\d)$`)

// withPlus mends an offset whose "+" was not escaped in a URL, and so became a space.
func withPlus(text string) string { return lostPlus.ReplaceAllString(text, "$1+$2") }
