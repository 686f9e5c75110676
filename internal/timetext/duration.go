package timetext

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

var (
	bareNumber   = regexp.MustCompile(`^\d*[.,]?\d+$`)
	durationPart = regexp.MustCompile(`^(\d*[.,]?\d+) *([a-zµ]*) *`)
	clockSpan    = regexp.MustCompile(`^(\d+):([0-5]\d):([0-5]\d)$`)

	units = map[string]time.Duration{
		"ns": time.Nanosecond, "us": time.Microsecond, "µs": time.Microsecond, "ms": time.Millisecond,
		"s": time.Second, "sec": time.Second, "second": time.Second, "m": time.Minute, "min": time.Minute, "minute": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hour": time.Hour, "d": day, "day": day, "w": 7 * day, "week": 7 * day,
	}
)

// ParseDuration reads "1h30m", "90 days", a spreadsheet's "0:05:00", or a number of seconds.
func ParseDuration(text string) (time.Duration, error) {
	rest := clockSpan.ReplaceAllString(strings.ToLower(strings.TrimSpace(text)), "${1}h${2}m${3}s")
	if bareNumber.MatchString(rest) {
		rest += "s"
	}
	var total time.Duration
	for more := true; more; more = rest != "" {
		parts := durationPart.FindStringSubmatch(rest)
		if parts == nil || unitOf(parts[2]) == 0 {
			return 0, fmt.Errorf("%.40q is not a duration; write it like 90s, 5m, 2h or 7d", text)
		}
		count, err := strconv.ParseFloat(strings.Replace(parts[1], ",", ".", 1), 64)
		nanos := math.Round(count * float64(unitOf(parts[2])))
		if err != nil || float64(total)+nanos >= 1<<62 {
			return 0, fmt.Errorf("%.40q is too long", text)
		}
		total += time.Duration(nanos)
		rest = rest[len(parts[0]):]
	}
	return total, nil
}

func unitOf(name string) time.Duration {
	if len(name) > len("ms") {
		name = strings.TrimSuffix(name, "s")
	}
	return units[name]
}
