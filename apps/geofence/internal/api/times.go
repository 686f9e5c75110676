package api

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/timetext"
)

// Duration is written like "5m", and read as ParseDuration does.
type Duration time.Duration

// ParseDuration reads what timetext.ParseDuration does.
func ParseDuration(text string) (Duration, error) {
	d, err := timetext.ParseDuration(text)
	return Duration(d), err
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

// ParseTime is timetext.Parse for the years that a message can hold.
func ParseTime(text string, now time.Time) (time.Time, error) {
	t, err := timetext.Parse(text, now)
	if err == nil && (t.Year() <= 1970 || t.Year() > 2200) {
		return time.Time{}, fmt.Errorf("%.40q is not a time from 1971 to 2200", text)
	}
	return t, err
}
