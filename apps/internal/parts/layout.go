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

// Layout is where each part is among some names. It knows a part by its Name.
type Layout struct {
	Names []string

	matcher   *Matcher
	names     []*name
	columns   []column
	slots     [256]uint8 // by a part's number, the index of its column plus one
	local     int        // the place of a local time, or -1
	contested bool       // some part has names that fit it equally well
	seen      bool
}

type column struct {
	part       *Part
	index      int // in the schema
	chosen     bool
	candidates []candidate // the best first
}

type candidate struct {
	place int
	fit
	format string
}

func (l *Layout) add(c column) {
	l.columns = append(l.columns, c)
	l.slots[c.part.number] = uint8(len(l.columns))
	l.contested = l.contested || len(c.candidates) > 1 && !c.part.Several
}

func (l *Layout) column(p *Part) *column {
	if slot := l.slots[p.number]; slot != 0 {
		return &l.columns[slot-1]
	}
	return nil
}

// Has reports whether some name plays a part.
func (l *Layout) Has(p *Part) bool { return l.slots[p.number] != 0 }

// IsChosen reports whether the user has named a part's column.
func (l *Layout) IsChosen(p *Part) bool { return l.Has(p) && l.column(p).chosen }

// IsChosenAt reports whether the user has given some part the name at a place.
func (l *Layout) IsChosenAt(place int) bool {
	return slices.ContainsFunc(l.columns, func(c column) bool { return c.chosen && c.candidates[0].place == place })
}

// IsPlain reports whether a part's name was chosen, or has one of its nouns and only words that are known.
func (l *Layout) IsPlain(p *Part) bool {
	return l.IsChosen(p) || l.Has(p) && l.best(p).rank[0] == plain
}

// IsQualified reports whether a part's name has a word that is not known, and so is less surely that part.
func (l *Layout) IsQualified(p *Part) bool { return !l.IsChosen(p) && l.best(p).rank[3] == unknownWord }

func (l *Layout) best(p *Part) *candidate {
	if c := l.column(p); c != nil {
		return &c.candidates[0]
	}
	return &absent
}

var absent = candidate{place: -1}

// Place returns the index of a part's name, or -1.
func (l *Layout) Place(p *Part) int { return l.best(p).place }

// Name returns the name that plays a part, or "".
func (l *Layout) Name(p *Part) string {
	if !l.Has(p) {
		return ""
	}
	return strings.TrimSpace(l.Names[l.Place(p)])
}

// Unit returns the one that a part's name gives, or else its default.
func (l *Layout) Unit(p *Part) Unit { return l.best(p).unit }

// IsReversed reports whether a part's name matches its Reversed.
func (l *Layout) IsReversed(p *Part) bool { return l.best(p).reversed }

// Plays reports whether the name at a place is some part's.
func (l *Layout) Plays(place int) bool {
	return slices.ContainsFunc(l.columns, func(c column) bool { return c.candidates[0].place == place })
}

var aroundJSON = regexp.MustCompile("\\{\"|^```|^//")

// Need returns a *table.Lack unless each of some parts is there.
func (l *Layout) Need(needed ...*Part) error {
	var names, flags []string
	for _, p := range needed {
		if !l.Has(p) {
			names, flags = append(names, p.Name), append(flags, l.matcher.Flag(p, "NAME"))
		}
	}
	if names == nil {
		return nil
	} else if len(l.Names) > 0 && aroundJSON.MatchString(l.Names[0]) {
		return &table.Lack{Message: "this looks like JSON, but has other text before it; remove that"}
	}
	return &table.Lack{Count: len(names), Message: fmt.Sprintf("none of %s is understood as the %s; give %s, with a column's name or its number",
		quoted(l.names), strings.Join(names, " or the "), strings.Join(flags, " "))}
}

// Row is the cells under a layout's names. It may have too few.
type Row struct {
	*Layout
	Cells []string
}

// Row fails if two names fit a part equally well, and their cells differ.
func (l *Layout) Row(cells []string) (Row, error) {
	if !l.seen {
		l.seen = true
		l.matcher.see(l)
	}
	r := Row{l, cells}
	for i := 0; l.contested && i < len(l.columns); i++ {
		c := &l.columns[i]
		if len(c.candidates) == 1 || c.part.Several {
			continue
		}
		first, text := r.find(c)
		for _, rival := range c.candidates {
			if other := r.cell(rival.place); other != "" && other != text {
				return r, l.ambiguity(c.part, first.place, rival.place)
			}
		}
	}
	return r, nil
}

func (l *Layout) ambiguity(p *Part, first, second int) error {
	a, b := strings.TrimSpace(l.Names[first]), strings.TrimSpace(l.Names[second])
	either, or := a, b
	if strings.EqualFold(a, b) {
		either, or = strconv.Itoa(first+1), strconv.Itoa(second+1)
	}
	return fmt.Errorf("%.60q and %.60q could each be the %s; give %s or %s, or for neither %s",
		a, b, p.Name, l.matcher.Flag(p, either), l.matcher.Flag(p, or), l.matcher.Flag(p, ""))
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

// find returns the first of a column's candidates whose cell is not blank.
func (r Row) find(c *column) (*candidate, string) {
	for i := range c.candidates {
		if text := r.cell(c.candidates[i].place); text != "" {
			return &c.candidates[i], text
		}
	}
	return &c.candidates[0], ""
}

// Peek returns a part's cell, trimmed, without counting its column as used.
func (r Row) Peek(p *Part) string { return r.text(p, false) }

// Text returns a part's cell, trimmed, or "" if there is none.
func (r Row) Text(p *Part) string { return r.text(p, true) }

func (r Row) text(p *Part, isUsed bool) string {
	c := r.column(p)
	if c == nil {
		return ""
	}
	found, text := r.find(c)
	if isUsed && (text != "" || !p.Several) {
		r.use(p, found)
	}
	return text
}

// use records the first part that a name has played.
func (l *Layout) use(p *Part, as *candidate) {
	if n := l.names[as.place]; n.part == nil {
		n.part, n.as = p, as
	}
}

// Measure reads a part's cell. unit is from another column, for a name that states none. mark gives the
// decimal mark, if the cell needs it, or zero. The error says how to settle a missing unit.
func (r Row) Measure(p *Part, unit string, mark func(Row) byte) (value float64, given bool, err error) {
	c := r.column(p)
	if c == nil {
		return 0, false, nil
	}
	found, text := r.find(c)
	bare := found.unit
	if unit != "" && !bare.stated {
		bare = cmp.Or(p.Units[table.Fold(unit)], bare)
	}
	switch value, err = p.Units.read(text, bare.Size, func() byte { return cmp.Or(mark(r), r.matcher.table.MarkOf(text)) }); {
	case text == "", err == nil:
	case errors.Is(err, ErrNoUnit):
		return 0, false, fmt.Errorf("%.60q %w; give %s", r.Name(p), err, r.matcher.Flag(p, r.Name(p)+":UNIT"))
	case errors.Is(err, table.ErrEitherMark):
		return 0, false, fmt.Errorf("%.40q is not understood as a %s, since it %w", text, p.Name, err)
	default:
		return 0, false, fmt.Errorf("%.40q is not understood as a %s", text, p.Name)
	}
	if n := r.names[found.place]; n.part == nil {
		if strings.TrimRight(text, "0123456789") == text && text != "" {
			bare.Name = "as its cells say"
		}
		n.part, n.as = p, &candidate{fit: fit{unit: bare}}
	}
	return value, text != "", nil
}
