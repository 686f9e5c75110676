package files

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

// describe takes an object's members as properties. Those of an inner object have its name before theirs.
func (r *jsonReader) describe(f *feature, prefix string, members gjson.Result, depth int) (err error) {
	if !members.IsObject() || depth == 0 { // some programs write [] for none
		return nil
	}
	for key, value := range members.ForEach {
		switch name := clip(prefix + key.Str); {
		case len(f.Names)+len(f.series) >= maxProperties:
			return errProperties
		case name == "coordinateProperties": // togeojson's, which has a list for each
			err = r.describe(f, "", value, depth-1)
		case value.IsObject():
			err = r.describe(f, name+".", value, depth-1)
		case value.IsArray() && r.want == forPositions:
			f.series = append(f.series, series{name: name})
			err = r.addSeries(&f.series[len(f.series)-1], value, 2)
		case value.IsArray() && name == "groups":
			f.Add(name, groupsIn(value))
		case !value.IsArray():
			f.set(name, textOf(value))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addSeries flattens arrays that are nested up to a depth.
func (r *jsonReader) addSeries(s *series, list gjson.Result, depth int) error {
	return eachItem(list, func(item gjson.Result) error {
		if item.IsArray() && depth > 1 {
			return r.addSeries(s, item, depth-1)
		}
		s.values = append(s.values, textOf(item))
		return r.spend(textCost + len(item.Raw))
	})
}

func groupsIn(list gjson.Result) string {
	var names []string
	list.ForEach(func(_, item gjson.Result) bool {
		names = append(names, clip(textOf(item)))
		return len(names) <= fleet.MaxGroupsOfOne
	})
	return strings.Join(names, ",")
}
