package table

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Place finds each column in a heading, or gives -1, and describes the required ones that it lacks.
func Place(heading []string, columns []Column) (places []int, missing []string) {
	folded := make([]string, len(heading))
	for i, cell := range heading {
		folded[i] = Fold(cell)
	}
	for _, column := range columns {
		place := -1
		for _, name := range slices.Backward(column.Names) {
			if i := slices.Index(folded, Fold(name)); i >= 0 {
				place = i
			}
		}
		if places = append(places, place); place < 0 && !column.Optional {
			missing = append(missing, "a column named "+strings.Join(column.Names[:min(3, len(column.Names))], " or "))
		}
	}
	return places, missing
}

// Fold drops a heading's case, its punctuation, and any unit in brackets.
func Fold(heading string) string {
	if unit := strings.IndexAny(heading, "(["); unit > 0 {
		heading = heading[:unit]
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}

var headingUnit = regexp.MustCompile(`(?i)[(\[] *(?:in )?([^)\]]*?)\.? *[)\]]|(mph|seconds|min|minutes)$`)

// Unit returns the unit in a heading such as "Radius (km)" or "speed_mph", or "".
func Unit(heading string) string {
	if found := headingUnit.FindStringSubmatch(heading); found != nil {
		return found[1] + found[2]
	}
	return ""
}

// WithUnit gives a cell a unit, unless it ends with one of its own.
func WithUnit(cell, unit string) string {
	if unit == "" || strings.TrimRight(cell, "0123456789") == cell {
		return cell
	}
	return cell + " " + unit
}

// Has reports whether the file has the ith wanted column.
func (r *Reader) Has(i int) bool { return r.places[i] >= 0 }

// Headings returns the heading row.
func (r *Reader) Headings() []string { return r.heading }

// Heading returns the file's own heading for the ith wanted column, or "" if it has none.
func (r *Reader) Heading(i int) string {
	if !r.Has(i) {
		return ""
	}
	return strings.TrimSpace(r.heading[r.places[i]])
}
