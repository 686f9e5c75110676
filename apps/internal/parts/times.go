package parts

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/timetext"
)

// Times are the parts that together give a row's time.
type Times struct{ Date, Clock, Half, Zone Part }

// In joins a row's date, time of day and AM or PM, and gives times the format that the user has chosen for them.
// zone is the one that a heading, the row or else fileZone states.
func (t *Times) In(row Row, fileZone string, times *timetext.Column) (text, zone string, err error) {
	date, clock := row.best(t.Date), row.best(t.Clock)
	dateText, clockText := row.Peek(t.Date), row.Peek(t.Clock)
	switch text = timetext.Join(dateText, clockText); text {
	case clockText:
		row.Text(t.Clock) // counts the column as used
		zone, times.Format = clock.zone, clock.format
	case dateText:
		row.Text(t.Date)
		zone, times.Format = date.zone, date.format
	default:
		if clock, err = t.clockOfDate(row, times.Zone != nil); err != nil {
			return "", "", err
		}
		row.use(t.Clock, clock)
		text = timetext.Join(row.Text(t.Date), row.cell(clock.place))
		zone, times.Format = cmp.Or(clock.zone, date.zone), strings.TrimSpace(date.format+" "+clock.format)
	}
	if half := row.Text(t.Half); half != "" && text != "" {
		text += " " + half
	}
	// Beside a local time that is not used, any zone that the row or the file states is that time's.
	if isOthers := row.local >= 0 && row.local != date.place && row.local != clock.place; zone == "" && !isOthers {
		zone = cmp.Or(t.zoneIn(row), fileZone)
	}
	return text, zone, nil
}

// clockOfDate returns the time of day that is in the date's zone. One from another zone would be a day out near midnight.
func (t *Times) clockOfDate(row Row, isZoneGiven bool) (*column, error) {
	date, clock := row.best(t.Date), row.best(t.Clock)
	switch rival := row.rival(t.Clock); {
	case strings.EqualFold(date.zone, clock.zone), clock.zone == "" && (clock.place != row.local || row.IsChosen(t.Date)):
		return clock, nil
	case date.zone == "" && rival == nil && !row.names[date.place].isLocal:
		return clock, nil
	case date.zone == "" && rival != nil && isZoneGiven:
		return rival, nil
	}
	return nil, fmt.Errorf("%.60q and %.60q may be in different time zones; give %s for the date's own time of day, with --time-zone, or %s if both are in one zone",
		row.Name(t.Date), row.Name(t.Clock), row.matcher.Flag(t.Clock, "NAME"), row.matcher.Flag(t.Date, row.Name(t.Date)+":"+cmp.Or(clock.zone, "ZONE")))
}

// rival returns a time of day that states no zone, and that a part has passed over for one that does.
func (l *Layout) rival(p Part) *column {
	best := l.best(p)
	if best.zone == "" || l.IsChosen(p) {
		return nil
	}
	for place, n := range l.names {
		if f := n.fits[p]; f.suits && f.zone == "" && f.rank[1] == best.rank[1] && (f.rank[0] == best.rank[0] || place == l.local) {
			return &column{place: place, fit: f}
		}
	}
	return nil
}

// zoneIn returns the zone that a row states. An offset may be a count of minutes, or of another unit.
func (t *Times) zoneIn(row Row) string {
	if row.Unit(t.Zone).Size != 0 {
		if seconds, given, _ := row.Measure(t.Zone, "", func(Row) byte { return 0 }); given {
			return time.Unix(0, 0).In(time.FixedZone("", int(seconds))).Format("-07:00")
		}
	}
	return row.Text(t.Zone)
}
