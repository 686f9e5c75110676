package parts

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/apps/internal/table"
)

// maxNames is how many are remembered, of a file in which each feature has its own.
const maxNames = 20_000

// Matcher lays out the rows or the features of one file, and keeps account of what it has understood.
type Matcher struct {
	Choices
	schema *Schema
	chosen map[Part]string
	unseen map[Part]bool // the parts whose chosen names no row has had
	sheet  string
	table  *table.Reader // nil for any other format

	names map[string]*name
	seen  []*name // in the file's order
	last  *Layout
}

// name is one that the file has, and the part that it has played.
type name struct {
	text                 string
	fits                 []fit
	isLocal, isLocalTime bool

	seen bool
	part Part
	as   *fit // nil until it has played one
}

func (n *name) String() string { return n.text }

// NewMatcher fails if a choice is of no part that the schema has.
func (s *Schema) NewMatcher(choices Choices) (*Matcher, error) {
	m := &Matcher{Choices: choices, schema: s, chosen: map[Part]string{}, unseen: map[Part]bool{}, names: map[string]*name{}}
	for _, choice := range choices.List {
		p, isPart := s.partNamed(choice.Part)
		switch {
		case choice.Part == sheet:
			m.sheet = choice.Name
		case isPart:
			m.chosen[p] = choice.Name
			m.unseen[p] = choice.Name != ""
		default:
			var known []string
			for _, p := range s.parts {
				known = append(known, s.rules[p].Name)
			}
			return nil, fmt.Errorf("--column: there is no part %.40q; there are %s and %s", choices.Prefix+choice.Part, strings.Join(known, ", "), sheet)
		}
	}
	return m, nil
}

func (m *Matcher) lookUp(text string) *name {
	n := m.names[text]
	if n == nil {
		n = &name{text: strings.Clone(text), fits: m.schema.fits(text)}
		folded := table.Fold(text)
		n.isLocal = strings.Contains(folded, "local")
		n.isLocalTime = n.isLocal && strings.Contains(folded, "time") && !strings.Contains(folded, "zone")
		if len(m.names) < maxNames {
			m.names[n.text] = n
		}
	}
	return n
}

// Match finds each part among some names. It is quick if they are the same as the last.
func (m *Matcher) Match(names []string) (*Layout, error) {
	if m.last != nil && slices.Equal(names, m.last.Names) {
		return m.last, nil
	}
	l := &Layout{Names: slices.Clone(names), matcher: m, local: -1}
	for i, text := range names {
		if i == 0 && strings.TrimSpace(text) == "" {
			text = "unnamed" // as pandas calls its index, which it writes with no name
		}
		l.names = append(l.names, m.lookUp(text))
		if l.names[i].isLocalTime {
			l.local = i
		}
	}
	taken := map[int]bool{}
	for _, p := range m.schema.parts {
		if place, detail := locate(m.chosen[p], names); place >= 0 {
			l.columns[p] = &column{place: place, fit: l.names[place].fits[p]}
			if err := l.columns[p].detail(l.rule(p), detail); err != nil {
				return nil, err
			}
			taken[place] = true
		}
	}
	for _, p := range m.schema.parts {
		if !m.IsChosen(p) {
			l.addBest(p, taken)
		}
	}
	m.last = l
	return l, nil
}

// LayOut matches a record's names, and returns its row.
func (m *Matcher) LayOut(r Record) (Row, error) {
	layout, err := m.Match(r.Names)
	if err != nil {
		return Row{}, err
	}
	return layout.Row(r.Cells)
}

// addBest gives a part the names that fit it best, or all that fit if it takes several.
func (l *Layout) addBest(p Part, taken map[int]bool) {
	var all []*column
	for place, n := range l.names {
		if n.fits[p].suits && !taken[place] {
			all = append(all, &column{place: place, fit: n.fits[p]})
		}
	}
	slices.SortStableFunc(all, func(a, b *column) int { return slices.Compare(a.rank[:], b.rank[:]) })
	if len(all) > 1 && !l.rule(p).Several {
		best := all[0] // one measure in two units is no rival to itself
		all = slices.DeleteFunc(all, func(c *column) bool { return c.rank != best.rank || c.unit != best.unit || c.zone != best.zone })
		l.contested = append(l.contested, p)
	}
	for _, c := range slices.Backward(all) {
		c.next, l.columns[p] = l.columns[p], c
	}
}

// IsChosen reports whether the user has said which column plays a part, or that none does.
func (m *Matcher) IsChosen(p Part) bool {
	_, chosen := m.chosen[p]
	return chosen
}

// HasUsed reports whether some name has played a part so far.
func (m *Matcher) HasUsed(p Part) bool {
	return slices.ContainsFunc(m.seen, func(n *name) bool { return n.as != nil && n.part == p })
}

// see notes the names of a layout that has turned out to be one of the file's. A table has no others, so its choices are checked at once.
func (m *Matcher) see(l *Layout) error {
	for _, n := range l.names {
		if !n.seen && len(m.seen) < maxNames {
			n.seen, m.seen = true, append(m.seen, n)
		}
	}
	maps.DeleteFunc(m.unseen, func(p Part, _ bool) bool { return l.Has(p) })
	if m.table == nil {
		return nil
	}
	return m.CheckChoices()
}

// CheckChoices fails if no row so far has had a name that was chosen.
func (m *Matcher) CheckChoices() error {
	for _, p := range m.schema.parts {
		if m.unseen[p] {
			return fmt.Errorf("it has no column or property for %s; it has %s", m.Flag(p, m.chosen[p]), quote(m.seen))
		}
	}
	return nil
}

// Understood is how a file was read.
type Understood struct {
	Columns []Column `json:"columns,omitempty"`
	Unused  []string `json:"unused,omitempty"`
}

// Column is a name, and the part that it played. The Unit of a time is its zone.
type Column struct {
	Part string `json:"part"`
	Name string `json:"name"`
	Unit string `json:"unit,omitempty"`

	Chosen bool `json:"-"` // by the user
}

// Understood tells of the rows so far. times describes a time, given any zone that its name states.
func (m *Matcher) Understood(times func(stated string) string) (u Understood) {
	const maxListed = 100
	for _, n := range m.seen {
		text := fmt.Sprintf("%.100s", strings.TrimSpace(n.text))
		if n.as == nil && text != "" && len(u.Unused) < maxListed {
			u.Unused = append(u.Unused, text)
		} else if n.as != nil && len(u.Columns) < maxListed {
			rule := m.schema.rules[n.part]
			c := Column{Part: rule.Name, Name: text, Unit: n.as.unit.Name, Chosen: m.IsChosen(n.part)}
			if rule.IsTime {
				c.Unit = times(n.as.zone)
			}
			u.Columns = append(u.Columns, c)
		}
	}
	return u
}

// String is empty for a format that has no names to understand.
func (u Understood) String() string {
	var clauses []string
	for _, c := range u.Columns {
		clauses = append(clauses, strings.TrimSuffix(fmt.Sprintf("%s is %q (%s)", c.Part, c.Name, c.Unit), " ()"))
	}
	text := strings.Join(clauses, ", ")
	if len(u.Unused) > 0 {
		text += "; not used: " + quote(u.Unused)
	}
	return strings.TrimPrefix(text, "; ")
}

// quote lists the first few of some names.
func quote[Name string | *name](names []Name) string {
	const maxShown = 30
	var shown []string
	for _, n := range names[:min(len(names), maxShown)] {
		shown = append(shown, fmt.Sprintf("%.60q", n))
	}
	if len(names) > maxShown {
		shown = append(shown, "and more")
	}
	return cmp.Or(strings.Join(shown, ", "), "none")
}
