package files

import (
	"fmt"
	"strings"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/hours"
)

// groupList is the property for a GeoJSON array of groups, joined by commas. No file can name it.
const groupList = ","

// setGroups takes a feature's "groups", if that is an array.
func (p properties) setGroups(list rawJSON) {
	if !list.is('[') {
		return
	}
	var names []string
	for item := range list.items() {
		if len(names) > fleet.MaxGroupsOfOne {
			break
		}
		names = append(names, clip(item.text()))
	}
	p[groupList] = strings.Join(names, ",")
}

// scope reads when and to whom a zone applies, as an export gives them. Other programs'
// files have "hours" and "groups" too, so they count only beside a "time_zone", which may be empty.
func (d *document) scope(f *feature, rule *fleet.ZoneRule) {
	timeZone, given := f.properties["timezone"]
	if !given {
		return
	}
	if text, given := f.properties["hours"]; given {
		if areHours(text, timeZone) {
			rule.Hours = text
			rule.TimeZone = timeZone
			f.stated |= Hours
		} else {
			d.note("hours not understood, so not used", fmt.Sprintf("%s (%.40q)", f.where, text))
		}
	}
	if list, given := f.properties[groupList]; given {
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
