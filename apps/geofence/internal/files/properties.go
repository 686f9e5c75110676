package files

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/parts"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

const maxProperties = 20_000 // of one feature; a spreadsheet has fewer columns

var errProperties = fmt.Errorf("the feature is over the limit of %d properties", maxProperties)

// properties are a feature's.
type properties struct{ parts.Record }

func (p *properties) set(name, value string) { p.Add(clip(name), clip(value)) }

// property returns the value of one whose name a format fixes.
func (p *properties) property(name string) string {
	i := slices.IndexFunc(p.Names, func(other string) bool { return strings.EqualFold(other, name) })
	if i < 0 || i >= len(p.Cells) { // a table's row may be short
		return ""
	}
	return p.Cells[i]
}

// clip cuts text that is too long for a name or a measure. A hash of the rest keeps different texts different.
func clip(text string) string {
	const maxBytes = 1 << 10
	if len(text) <= maxBytes {
		return text
	}
	return fmt.Sprintf("%s…%x", shorten(text, maxBytes), xxhash.Sum64String(text))
}

// first returns the first of some parts that would do as an id, unless the format or the user has chosen another.
func (f *feature) first(candidates ...parts.Part) string {
	if f.id != "" {
		return f.id
	} else if f.row.IsChosen(namePart) {
		candidates = []parts.Part{namePart}
	}
	for _, part := range candidates {
		if tidy(f.row.Peek(part)) != "" {
			return tidy(f.row.Text(part))
		}
	}
	return tidy(f.serial)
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
