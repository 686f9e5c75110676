package files

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

// Units, by their names as table.Fold gives them.
var (
	metresPer = map[string]float64{"": 1, "m": 1, "metres": 1, "meters": 1, "km": 1000, "ft": 0.3048, "feet": 0.3048, "yd": 0.9144, "yards": 0.9144, "mi": 1609.344, "miles": 1609.344}
	kmhPer    = map[string]float64{
		"": 1, "kmh": 1, "kph": 1, "kmph": 1, "kmhr": 1, "mph": 1.609344, "ms": 3.6, "mps": 3.6,
		"kn": knot, "kt": knot, "kts": knot, "knots": knot,
	}
	secondsPer = map[string]float64{"": 1, "s": 1, "seconds": 1, "min": 60, "mins": 60, "minutes": 60, "h": 3600, "hours": 3600}
	noUnit     = map[string]float64{"": 1}
)

const knot = 1.852 // km/h

// quantity reads a number and its unit, if it has one. bare is the size of the unit for one that has none, or zero if that is unknown.
func quantity(text string, units map[string]float64, bare float64) (value float64, ok bool) {
	digits := strings.TrimRightFunc(text, func(r rune) bool { return !unicode.IsDigit(r) })
	value, err := table.Decimal(ungrouped(digits))
	if unit := table.Fold(text[len(digits):]); unit != "" {
		bare = units[unit]
	}
	return value * bare, err == nil && bare > 0
}

var grouped = regexp.MustCompile(`^\d{1,3}(?:(?:[\p{Zs}'’]\d{3})+(?:[.,]\d+)?|(?:,\d{3})+\.\d+|(?:\.\d{3})+,\d+)$`)

// ungrouped drops thousands separators that cannot be taken for a decimal mark.
func ungrouped(number string) string {
	if len(number) < len("1 000") || !grouped.MatchString(number) {
		return number
	}
	separator, _ := utf8.DecodeRuneInString(strings.TrimLeft(number, "0123456789"))
	return strings.ReplaceAll(number, string(separator), "")
}

// thousands matches such as 1,500, in which the comma may or may not be a decimal one.
var thousands = regexp.MustCompile(`^[1-9]\d{0,2}(?:,\d{3})+(?:[^\d.]|$)`)

// measure reads a property such as "radius": 50, "radius": "2 km" or "radius_km": 2.
func (d *document) measure(f *feature, name string, units map[string]float64) (value float64, given bool) {
	key, text, unit := table.Fold(name), "", ""
	for suffix := range units {
		if found := f.properties[key+suffix]; found != "" && (text == "" || suffix < unit) {
			text, unit = found, suffix
		}
	}
	if text == "" {
		return 0, false
	}
	if value, given = quantity(text, units, units[unit]); given && !thousands.MatchString(text) {
		f.stated |= settingsByProperty[name]
		return value, true
	}
	d.note(name+" not understood, so not used", fmt.Sprintf("%s (%.40q)", f.where, text))
	return 0, false
}

// positive is measure for a property of which zero means that none is given.
func (d *document) positive(f *feature, name string, units map[string]float64, fallback float64) float64 {
	value, _ := d.measure(f, name, units)
	return cmp.Or(value, fallback)
}

func (d *document) confirm(f *feature, fallback uint16) (uint16, error) {
	count := d.positive(f, "confirm", noUnit, float64(fallback))
	if count < 0 || count > math.MaxUint16 || count != math.Trunc(count) {
		return 0, fmt.Errorf("confirm is %v; it must be a whole number from 1 to %d", count, math.MaxUint16)
	}
	return uint16(count), nil
}

func (d *document) dwell(f *feature, fallback time.Duration) (time.Duration, error) {
	if dwell, err := time.ParseDuration(f.properties["dwell"]); err == nil {
		f.stated |= Dwell
		return dwell, nil
	} else if seconds, given := d.measure(f, "dwell", secondsPer); given {
		return time.Duration(seconds * float64(time.Second)), fleet.Within("dwell, in seconds,", seconds, 0, fleet.MaxDuration.Seconds())
	}
	return fallback, nil
}
