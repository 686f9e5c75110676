package files

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/parts"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

var settingOf = map[parts.Part]Settings{corridorPart: Corridor, confirmPart: Confirm, dwellPart: Dwell, limitPart: SpeedLimit}

// measure reads a property such as "radius": 50, "radius": "2 km" or "Radius (km)": 2.
func (d *document) measure(f *feature, part parts.Part, fallback float64) float64 {
	value, given, err := f.row.Measure(part, unitFor(f.row, part), markIn)
	if err != nil {
		d.note(rules[part].Name+" not used", fmt.Sprintf("%s (%v)", f.where, err))
	} else if given {
		f.stated |= settingOf[part]
		return value
	}
	return fallback
}

// unitFor returns the unit that another of a row's columns gives to a length or a speed limit.
func unitFor(row parts.Row, part parts.Part) string {
	switch {
	case part == limitPart && row.Text(speedUnitPart) != "":
		return row.Text(speedUnitPart)
	case slices.Contains([]parts.Part{radiusPart, corridorPart, limitPart}, part) && isUnit(rules[part].Units, row.Peek(unitPart)):
		return row.Text(unitPart)
	}
	return ""
}

func isUnit(units parts.Units, text string) bool {
	return text != "" && units[table.Fold(text)].Size != 0
}

func (d *document) confirm(f *feature, fallback uint16) (uint16, error) {
	count := cmp.Or(d.measure(f, confirmPart, 0), float64(fallback))
	if count < 0 || count > math.MaxUint16 || count != math.Trunc(count) {
		return 0, fmt.Errorf("confirm is %v; it must be a whole number from 1 to %d", count, math.MaxUint16)
	}
	return uint16(count), nil
}

func (d *document) dwell(f *feature, fallback time.Duration) (time.Duration, error) {
	seconds := d.measure(f, dwellPart, fallback.Seconds())
	return time.Duration(math.Round(seconds * float64(time.Second))), fleet.Within("dwell, in seconds,", seconds, 0, fleet.MaxDuration.Seconds())
}
