package parts

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tandem-platform/tandem/apps/internal/table"
)

// Layout is where each part is among some names.
type Layout struct {
	Names []string

	matcher   *Matcher
	names     []*name
	columns   [maxParts]*column // the best for each part, or nil
	contested []Part            // that have names which fit them equally well
	local     int               // the place of a local time, or -1
	seen      bool
}

// column is a name that fits a part.
type column struct {
	place int
	fit
	format string
	next   *column // gives the part's cell if this one's is blank
}

var absent = column{place: -1}

func (l *Layout) best(p Part) *column {
	if !l.Has(p) {
		return &absent
	}
	return l.columns[p]
}

func (l *Layout) rule(p Part) *Rule { return l.matcher.schema.rules[p] }

// Has reports whether some name plays a part.
func (l *Layout) Has(p Part) bool { return l.columns[p] != nil }

// IsChosen reports whether the user has named a part's column.
func (l *Layout) IsChosen(p Part) bool { return l.Has(p) && l.matcher.IsChosen(p) }

// IsChosenAt reports whether the user has given some part the name at a place.
func (l *Layout) IsChosenAt(place int) bool {
	return slices.ContainsFunc(l.matcher.schema.parts, func(p Part) bool { return l.Place(p) == place && l.IsChosen(p) })
}

// IsPlain reports whether a part's name was chosen, or has one of its nouns and only words that are known.
func (l *Layout) IsPlain(p Part) bool { return l.IsChosen(p) || l.Has(p) && l.best(p).rank[0] == plain }

// IsQualified reports whether a part's name has a word that is not known, and so is less surely that part.
func (l *Layout) IsQualified(p Part) bool { return !l.IsChosen(p) && l.best(p).rank[3] == unknownWord }

// Place returns the index of a part's name, or -1.
func (l *Layout) Place(p Part) int { return l.best(p).place }

// Name returns the name that plays a part, or "".
func (l *Layout) Name(p Part) string {
	if !l.Has(p) {
		return ""
	}
	return strings.TrimSpace(l.Names[l.Place(p)])
}

// Unit returns the one that a part's name gives, or else its default.
func (l *Layout) Unit(p Part) Unit { return l.best(p).unit }

// IsReversed reports whether a part's name matches its Reversed.
func (l *Layout) IsReversed(p Part) bool { return l.best(p).reversed }

// Plays reports whether the name at a place is some part's.
func (l *Layout) Plays(place int) bool {
	return slices.ContainsFunc(l.matcher.schema.parts, func(p Part) bool { return l.Place(p) == place })
}

var aroundJSON = regexp.MustCompile("\\{\"|^```|^//")

// Need returns a *table.Lack unless each of some parts is there.
func (l *Layout) Need(needed ...Part) error {
	var names, flags []string
	for _, p := range needed {
		if !l.Has(p) {
			names = append(names, l.rule(p).Name)
			flags = append(flags, l.matcher.Flag(p, "NAME"))
		}
	}
	if names == nil {
		return nil
	} else if len(l.Names) > 0 && aroundJSON.MatchString(l.Names[0]) {
		return &table.Lack{Message: "this looks like JSON, but has other text before it; remove that"}
	}
	return &table.Lack{Count: len(names), Message: fmt.Sprintf("none of %s is understood as the %s; give %s, with a column's name or its number",
		quote(l.names), strings.Join(names, " or the "), strings.Join(flags, " "))}
}

// Row is the cells under a layout's names. It may have too few.
type Row struct {
	*Layout
	Cells []string
}

// Row fails if two names fit a part equally well, and their cells differ. A table's first row fails if it lacks a name that was chosen.
func (l *Layout) Row(cells []string) (Row, error) {
	r := Row{l, cells}
	if !l.seen {
		l.seen = true
		if err := l.matcher.see(l); err != nil {
			return r, err
		}
	}
	for _, p := range l.contested {
		first, text := r.find(p)
		for rival := first.next; rival != nil; rival = rival.next {
			if other := r.cell(rival.place); other != "" && other != text {
				return r, l.ambiguity(p, first.place, rival.place)
			}
		}
	}
	return r, nil
}

func (l *Layout) ambiguity(p Part, first, second int) error {
	a, b := strings.TrimSpace(l.Names[first]), strings.TrimSpace(l.Names[second])
	either, or := a, b
	if strings.EqualFold(a, b) {
		either, or = strconv.Itoa(first+1), strconv.Itoa(second+1)
	}
	return fmt.Errorf("%.60q and %.60q could each be the %s; give %s or %s, or for neither %s",
		a, b, l.rule(p).Name, l.matcher.Flag(p, either), l.matcher.Flag(p, or), l.matcher.Flag(p, ""))
}

func (r Row) cell(place int) string {
	if place >= len(r.Cells) {
		return ""
	} else if text := r.Cells[place]; text == "" || isVisible(text[0]) && isVisible(text[len(text)-1]) {
		return text
	}
	return strings.TrimSpace(r.Cells[place])
}

func isVisible(c byte) bool { return c > ' ' && c < utf8.RuneSelf }

// find returns the first of a part's columns whose cell is not blank, or else the best.
func (r Row) find(p Part) (*column, string) {
	for c := r.columns[p]; c != nil; c = c.next {
		if text := r.cell(c.place); text != "" {
			return c, text
		}
	}
	return r.columns[p], ""
}

// Peek returns a part's cell, trimmed, without counting its column as used.
func (r Row) Peek(p Part) string {
	_, text := r.find(p)
	return text
}

// Text returns a part's cell, trimmed, or "" if there is none.
func (r Row) Text(p Part) string {
	if r.columns[p] == nil {
		return ""
	}
	return r.take(p)
}

// take is apart from Text so that Text is inlined, since a row lacks most parts.
func (r Row) take(p Part) string {
	c, text := r.find(p)
	if text != "" || !r.rule(p).Several {
		r.use(p, c)
	}
	return text
}

// use records the first part that a name has played.
func (l *Layout) use(p Part, c *column) {
	if n := l.names[c.place]; n.as == nil {
		n.part, n.as = p, &c.fit
	}
}

// Measure reads a part's cell. unit is from another column, for a name that states none. mark gives the
// decimal mark, if the cell needs it, or zero. The error says how to settle a missing unit.
func (r Row) Measure(p Part, unit string, mark func(Row) byte) (value float64, given bool, err error) {
	if !r.Has(p) {
		return 0, false, nil
	}
	c, text := r.find(p)
	rule, bare := r.rule(p), c.unit
	if unit != "" && !bare.stated {
		bare = cmp.Or(rule.Units[table.Fold(unit)], bare)
	}
	value, err = rule.Units.read(text, bare.Size, func() byte { return cmp.Or(mark(r), r.matcher.table.MarkOf(text)) })
	switch {
	case text == "", err == nil:
	case errors.Is(err, ErrNoUnit):
		return 0, false, fmt.Errorf("%.60q %w; give %s", r.Name(p), err, r.matcher.Flag(p, r.Name(p)+":UNIT"))
	case errors.Is(err, table.ErrEitherMark):
		return 0, false, fmt.Errorf("%.40q is not understood as a %s, since it %w", text, rule.Name, err)
	default:
		return 0, false, fmt.Errorf("%.40q is not understood as a %s", text, rule.Name)
	}
	if n := r.names[c.place]; n.as == nil {
		if strings.TrimRight(text, "0123456789") == text && text != "" {
			bare.Name = "as its cells say"
		}
		n.part, n.as = p, &fit{unit: bare}
	}
	return value, text != "", nil
}
