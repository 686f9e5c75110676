package api

import (
	"fmt"
	"strings"

	"github.com/tandem-platform/tandem/apps/internal/table"
)

var kmhPer = map[string]float64{"": 1, "km/h": 1, "kmh": 1, "kph": 1, "mph": 1.609344, "kn": 1.852, "knots": 1.852, "m/s": 3.6}

// ParseSpeed returns km/h, which is also what a number with no unit is in.
func ParseSpeed(text string) (float32, error) {
	lower := strings.ToLower(strings.TrimSpace(text))
	digits := strings.TrimRight(lower, "abcdefghijklmnopqrstuvwxyz/ ")
	value, err := table.Decimal(digits)
	if scale := kmhPer[strings.TrimSpace(lower[len(digits):])]; err == nil && scale > 0 && value >= 0 && value < 1e9 {
		return float32(value * scale), nil
	}
	return 0, fmt.Errorf("%.40q is not a speed; write it like 50, for km/h, or 30mph", text)
}
