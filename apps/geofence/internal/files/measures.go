package files

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/parts"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

var settingOf = map[*parts.Part]Settings{corridorPart: Corridor, confirmPart: Confirm, dwellPart: Dwell, limitPart: SpeedLimit}

// measure reads a property such as "radius": 50, "radius": "2 km" or "Radius (km)": 2.
func (d *document) measure(f *feature, part *parts.Part, unit string, fallback float64) float64 {
	value, given, err := f.row.Measure(part, unit, markIn)
	if err != nil {
		d.note(part.Name+" not used", fmt.Sprintf("%s (%v)", f.where, err))
	} else if given {
		f.stated |= settingOf[part]
		return value
	}
	return fallback
}

// distance is measure for a property of which zero means that none is given.
func (d *document) distance(f *feature, part *parts.Part, fallback float64) float64 {
	return cmp.Or(d.measure(f, part, unitFor(f.row, part), 0), fallback)
}

// unitFor returns the cell of a row's "unit" column, if that has one of a part's.
func unitFor(row parts.Row, part *parts.Part) string {
	if isUnit(part.Units, row.Peek(unitPart)) {
		return row.Text(unitPart)
	}
	return ""
}

func isUnit(units parts.Units, text string) bool {
	return text != "" && units[table.Fold(text)].Size != 0
}

func (d *document) confirm(f *feature, fallback uint16) (uint16, error) {
	count := cmp.Or(d.measure(f, confirmPart, "", 0), float64(fallback))
	if count < 0 || count > math.MaxUint16 || count != math.Trunc(count) {
		return 0, fmt.Errorf("confirm is %v; it must be a whole number from 1 to %d", count, math.MaxUint16)
	}
	return uint16(count), nil
}

func (d *document) dwell(f *feature, fallback time.Duration) (time.Duration, error) {
	seconds := d.measure(f, dwellPart, "", fallback.Seconds())
	return time.Duration(math.Round(seconds * float64(time.Second))), fleet.Within("dwell, in seconds,", seconds, 0, fleet.MaxDuration.Seconds())
}
