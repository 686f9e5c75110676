package parts

import (
	"cmp"
	"fmt"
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
	chosen map[int]string // by part
	found  map[int]bool   // the choices whose names have been seen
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
	part *Part
	as   *candidate
}

// NewMatcher fails if a choice is of no part that the schema has.
func (s *Schema) NewMatcher(choices Choices) (*Matcher, error) {
	m := &Matcher{Choices: choices, schema: s, chosen: map[int]string{}, found: map[int]bool{}, names: map[string]*name{}}
	for _, choice := range choices.List {
		if i := s.index(choice.Part); choice.Part == sheet {
			m.sheet = choice.Name
		} else if i >= 0 {
			m.chosen[i] = choice.Name
		} else {
			var known []string
			for _, p := range s.parts {
				known = append(known, p.Name)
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
	for i, p := range m.schema.parts {
		if place, detail := locate(m.chosen[i], names); place >= 0 {
			c := candidate{place: place, fit: l.names[place].fits[i]}
			if err := c.detail(p, detail); err != nil {
				return nil, err
			}
			l.add(column{part: p, index: i, chosen: true, candidates: []candidate{c}})
			taken[place] = true
		}
	}
	for i, p := range m.schema.parts {
		if _, isChosen := m.chosen[i]; !isChosen {
			l.addBest(p, i, taken)
		}
	}
	m.last = l
	return l, nil
}

// addBest gives a part the names that fit it best, or all that fit if it takes several.
func (l *Layout) addBest(p *Part, index int, taken map[int]bool) {
	var all []candidate
	for place, n := range l.names {
		if n.fits[index].suits && !taken[place] {
			all = append(all, candidate{place: place, fit: n.fits[index]})
		}
	}
	if len(all) == 0 {
		return
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return slices.Compare(a.rank[:], b.rank[:]) })
	if best := all[0]; !p.Several { // one measure in two units is no rival to itself
		all = slices.DeleteFunc(all, func(c candidate) bool { return c.rank != best.rank || c.unit != best.unit || c.zone != best.zone })
	}
	l.add(column{part: p, index: index, candidates: all})
}

// IsChosen reports whether the user has said which column plays a part, or that none does.
func (m *Matcher) IsChosen(p *Part) bool {
	_, chosen := m.chosen[m.schema.index(p.Name)]
	return chosen
}

// HasUsed reports whether some name has played a part so far.
func (m *Matcher) HasUsed(p *Part) bool {
	return slices.ContainsFunc(m.seen, func(n *name) bool { return n.part == p })
}

// see notes the names of a layout that has turned out to be one of the file's.
func (m *Matcher) see(l *Layout) {
	for _, n := range l.names {
		if !n.seen && len(m.seen) < maxNames {
			n.seen, m.seen = true, append(m.seen, n)
		}
	}
	for _, c := range l.columns {
		m.found[c.index] = true
	}
}

// CheckChoices fails if no row so far has had a name that was chosen.
func (m *Matcher) CheckChoices() error {
	for i, p := range m.schema.parts {
		if choice := m.chosen[i]; choice != "" && !m.found[i] {
			return fmt.Errorf("it has no column or property for %s; it has %s", m.Flag(p, choice), quoted(m.seen))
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
		if n.part == nil && text != "" && len(u.Unused) < maxListed {
			u.Unused = append(u.Unused, text)
		} else if n.part != nil && len(u.Columns) < maxListed {
			c := Column{Part: n.part.Name, Name: text, Unit: n.as.unit.Name, Chosen: m.IsChosen(n.part)}
			if n.part.IsTime {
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

func quoted(names []*name) string {
	var texts []string
	for _, n := range names {
		texts = append(texts, n.text)
	}
	return cmp.Or(quote(texts), "none")
}

func quote(texts []string) string {
	const maxShown = 30
	var shown []string
	for _, text := range texts[:min(len(texts), maxShown)] {
		shown = append(shown, fmt.Sprintf("%.60q", text))
	}
	if len(texts) > maxShown {
		shown = append(shown, "and more")
	}
	return strings.Join(shown, ", ")
}
