package commands

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/parts"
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

func metres[N float32 | float64](text string) (N, error) {
	value, err := parts.Length.Read(text, 1, 0)
	if err != nil || !(value >= 0 && value < 1e9) {
		return 0, errors.New("it must be a distance, such as 50, 2.5m or 3km")
	}
	return N(value), nil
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
	optional(flags, field, api.ParseSpeed, "speed-limit", fmt.Sprintf("the most `KMH` allowed, or such as 30mph; 0 for %s", zero))
}

func silenceFlag(flags *pflag.FlagSet, field **api.Duration, zero string) {
	optional(flags, field, api.ParseDuration, "silence", fmt.Sprintf("the `TIME` without a fix that raises silent, such as 10m; 0 for %s", zero))
}
