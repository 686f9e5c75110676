package files

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

// properties are a feature's, by their names as table.Fold gives them.
type properties map[string]string

// serial is the property for an id that a program made up, which is the last choice.
const serial = "#"

const maxProperties = 20_000 // of one feature; a spreadsheet has fewer columns

var errProperties = fmt.Errorf("the feature is over the limit of %d properties", maxProperties)

func (p properties) set(name, value string) {
	if key := table.Fold(clip(name)); p[key] == "" {
		p[key] = strings.Clone(clip(strings.TrimSpace(value))) // or it would keep the whole of its line
	}
}

// clip cuts text that is too long for a name or a measure. A hash of the rest keeps different texts different.
func clip(text string) string {
	const maxBytes = 1 << 10
	if len(text) <= maxBytes {
		return text
	}
	return fmt.Sprintf("%s…%x", shorten(text, maxBytes), xxhash.Sum64String(text))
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
	words := strings.FieldsFunc(strings.ToValidUTF8(clip(text), "\ufffd"), func(r rune) bool { return r == ' ' || unicode.IsControl(r) })
	if id := table.ID(strings.Join(words, " ")); fleet.CheckID(id) == nil {
		return strings.Clone(id)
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
