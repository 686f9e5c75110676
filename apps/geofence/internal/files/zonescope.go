package files

import (
	"fmt"
	"strings"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/hours"
)

// scope reads when and to whom a zone applies, as an export gives them. Other programs'
// files have "hours" and "groups" too, so they count only beside a "time_zone", which may be empty.
func (d *document) scope(f *feature, rule *fleet.ZoneRule) {
	if !f.row.Has(timeZonePart) {
		return
	}
	if f.row.Has(hoursPart) {
		text, timeZone := f.row.Text(hoursPart), f.row.Text(timeZonePart)
		if areHours(text, timeZone) {
			rule.Hours = text
			rule.TimeZone = timeZone
			f.stated |= Hours
		} else {
			d.note("hours not understood, so not used", fmt.Sprintf("%s (%.40q)", f.where, text))
		}
	}
	if f.row.Has(groupsPart) {
		list := f.row.Text(groupsPart)
		groups, err := fleet.ParseGroups(strings.FieldsFunc(list, func(r rune) bool { return r == ',' }))
		if err != nil {
			d.note("groups not understood, so not used", fmt.Sprintf("%s (%.40q)", f.where, list))
			return
		}
		rule.Groups = groups
		f.stated |= Groups
	}
}

func areHours(text, timeZone string) bool {
	if _, err := fleet.LoadTimeZone(timeZone); err != nil {
		return false
	}
	_, err := hours.Parse(text)
	return text == "" || err == nil && timeZone != ""
}
