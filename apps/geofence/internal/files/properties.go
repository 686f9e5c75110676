package files

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

// properties are a feature's, by their names as table.Fold gives them.
type properties map[string]string

// serial is the property for an id that a program made up, which is the last choice.
const serial = "#"

func (p properties) set(name, value string) {
	if key := table.Fold(name); p[key] == "" {
		p[key] = strings.TrimSpace(value)
	}
}

// first returns the first of some properties that would do as an id.
func (p properties) first(keys ...string) string {
	for _, key := range keys {
		// Google Earth calls everything "Untitled Polygon" or the like.
		if id := tidy(p[key]); id != "" && !strings.HasPrefix(id, "Untitled ") {
			return id
		}
	}
	return ""
}

// nameLike returns a property such as NAME_1, STATE_NAME or LAD21NM.
func (p properties) nameLike() string {
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(p)), func(key string) bool {
		return !strings.Contains(key, "name") && !strings.HasSuffix(key, "nm")
	})
	return p.first(keys...)
}

// tidy returns text that passes fleet.CheckID, or else "".
func tidy(text string) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(text, "\ufffd"), func(r rune) bool { return r == ' ' || unicode.IsControl(r) })
	if id := table.ID(strings.Join(words, " ")); fleet.CheckID(id) == nil {
		return id
	}
	return ""
}

func shorten(text string, bytes int) string {
	return strings.ToValidUTF8(text[:min(len(text), bytes)], "")
}

// placeID converts a tidy name and a suffix, cutting the name to fit.
func (d *document) placeID(f *feature, name, suffix string) fleet.PlaceID {
	const maxBytes = 127
	if len(name)+len(suffix) > maxBytes {
		d.note("name cut to 127 bytes", f.where)
	}
	return fleet.MustPlaceID(shorten(name, maxBytes-len(suffix)) + suffix)
}
