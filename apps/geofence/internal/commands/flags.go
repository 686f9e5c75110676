package commands

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

// optional declares a flag that leaves a field nil unless it is given.
func optional[T any](flags *pflag.FlagSet, field **T, parse func(string) (T, error), name, usage string) {
	flags.Func(name, usage, func(text string) error {
		value, err := parse(text)
		*field = &value
		return err
	})
}

func verbatim(text string) (string, error) { return text, nil }

// measure reads a number, which may be followed by one of some units.
func measure[N float32 | float64](text string, units map[string]float64) (N, error) {
	number := strings.TrimRight(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz/ ")
	scale, known := units[strings.TrimSpace(strings.ToLower(text)[len(number):])]
	// Whether 1,500 has a decimal comma or a thousands separator is anyone's guess.
	value, err := table.Decimal(number)
	if err != nil || !known || strings.Contains(number, ",") || math.Abs(value) > 1e9 {
		return 0, errors.New("it must be a number, such as 50 or 2.5")
	}
	return N(value * scale), nil
}

func metres[N float32 | float64](text string) (N, error) {
	return measure[N](text, map[string]float64{"": 1, "m": 1, "km": 1000})
}

func kmh(text string) (float32, error) {
	return measure[float32](text, map[string]float64{"": 1, "km/h": 1, "kmh": 1, "kph": 1, "mph": 1.609344})
}

func count[N uint16 | uint64](text string) (N, error) {
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil || n == 0 || uint64(N(n)) != n {
		return 0, errors.New("it must be a whole number, above 0 and in range")
	}
	return N(n), nil
}

func point(text string) (p fleet.Point, err error) {
	lat, lon, _ := strings.Cut(text, ",")
	if p.Lat, err = strconv.ParseFloat(strings.TrimSpace(lat), 64); err == nil {
		p.Lon, err = strconv.ParseFloat(strings.TrimSpace(lon), 64)
	}
	if err != nil {
		return p, errors.New("it must be LAT,LON in degrees, such as 51.5,-0.12")
	}
	return p, p.Check()
}

// points declares a flag that is repeated for each.
func points(flags *pflag.FlagSet, all *[]fleet.Point, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		p, err := point(text)
		*all = append(*all, p)
		return err
	})
}

func speedLimitFlag(flags *pflag.FlagSet, field **float32, zero string) {
	optional(flags, field, kmh, "speed-limit", fmt.Sprintf("the most `KMH` allowed, or such as 30mph; 0 for %s", zero))
}

func silenceFlag(flags *pflag.FlagSet, field **api.Duration, zero string) {
	optional(flags, field, api.ParseDuration, "silence", fmt.Sprintf("the `TIME` without a fix that raises silent, such as 10m; 0 for %s", zero))
}
