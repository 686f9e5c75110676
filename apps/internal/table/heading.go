package table

import (
	"slices"
	"strings"
	"unicode"
)

// place finds the columns in the heading, and describes those that it lacks.
func (r *Reader) place(columns []Column) (missing []string) {
	r.places = r.places[:0]
	for _, column := range columns {
		place := -1
		for _, name := range slices.Backward(column.Names) {
			if i := slices.IndexFunc(r.heading, func(cell string) bool { return Fold(cell) == Fold(name) }); i >= 0 {
				place = i
			}
		}
		if r.places = append(r.places, place); place < 0 && !column.Optional {
			missing = append(missing, "a column named "+strings.Join(column.Names[:min(3, len(column.Names))], " or "))
		}
	}
	return missing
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

// Has reports whether the file has the ith wanted column.
func (r *Reader) Has(i int) bool { return r.places[i] >= 0 }

// Heading returns the file's own heading for the ith wanted column, or "" if it has none.
func (r *Reader) Heading(i int) string {
	if !r.Has(i) {
		return ""
	}
	return strings.TrimSpace(r.heading[r.places[i]])
}
