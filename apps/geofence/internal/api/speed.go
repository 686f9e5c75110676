package api

import (
	"fmt"
	"strings"

	"github.com/tandem-platform/tandem/apps/internal/parts"
)

// ParseSpeed returns km/h, which is also what a number with no unit is in.
func ParseSpeed(text string) (float32, error) {
	if kmh, err := parts.Speed.Read(strings.TrimSpace(text), 1, 0); err == nil && kmh >= 0 && kmh < 1e9 {
		return float32(kmh), nil
	}
	return 0, fmt.Errorf("%.40q is not a speed; write it like 50, for km/h, or 30mph", text)
}
