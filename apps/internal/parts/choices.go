package parts

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tandem-platform/tandem/apps/internal/table"
	"github.com/tandem-platform/tandem/internal/timetext"
)

// Usage is the help for --column.
const Usage = "`PART=NAME` says which column plays a part. NAME may be a number from 1, and may end in :UNIT or :FORMAT; repeat it"

// sheet is chosen as a part is, but is a workbook's.
const sheet = "sheet"

// Choices are what a user has said with --column.
type Choices struct {
	Prefix string // that the flag needs before a part of this file, for messages
	List   []Choice
}

// Choice is PART=NAME. An empty Name means that no column plays the part.
type Choice struct{ Part, Name string }

// Set adds a choice.
func (c *Choices) Set(text string) error {
	part, name, found := strings.Cut(text, "=")
	if !found {
		return errors.New("it must be PART=NAME, such as time=Recorded")
	}
	c.List = append(c.List, Choice{strings.TrimSpace(part), strings.TrimSpace(name)})
	return nil
}

// Flag returns the flag that gives a part to a name, quoted for a shell if need be.
func (m *Matcher) Flag(p Part, name string) string {
	choice := m.Prefix + m.schema.rules[p].Name + "=" + name
	if strings.ContainsFunc(name, func(r rune) bool { return r != '_' && r != ':' && table.Fold(string(r)) == "" }) {
		choice = "'" + strings.ReplaceAll(strings.Trim(strconv.Quote(choice), `"`), "'", `'\''`) + "'"
	}
	return "--column " + choice
}

// Has reports whether a name in a choice is that of one of the parts.
func (s *Schema) Has(name string) bool {
	_, known := s.partNamed(name)
	return known || name == sheet
}

// partNamed takes any name that would fit the part, such as latitude for lat.
func (s *Schema) partNamed(name string) (_ Part, known bool) {
	if p := slices.IndexFunc(s.rules[:], func(rule *Rule) bool { return rule != nil && table.Fold(rule.Name) == table.Fold(name) }); p >= 0 {
		return Part(p), true
	}
	p := slices.IndexFunc(s.fits(name), func(f fit) bool { return f.suits && f.rank[0] == plain })
	return Part(p), p >= 0
}

var pathSpellings = strings.NewReplacer("[]", "", "[", ".", "]", "")

// Paths returns each value in a JSON object whose dotted path has been chosen, as cellOf writes it. The
// path may start at the object, or at its document: at is the object's own, with a dot after it.
func (c Choices) Paths(object gjson.Result, at string, cellOf func(gjson.Result) string) (chosen Record) {
	for _, choice := range c.List {
		name, _, _ := strings.Cut(choice.Name, ":")
		value := object.Get(strings.TrimPrefix(pathSpellings.Replace(name), at))
		if object.IsObject() && value.Exists() && value.Type != gjson.JSON {
			chosen.Add(name, cellOf(value))
		}
	}
	return chosen
}

// locate finds the column that a choice names, and what follows its colon. A name may have colons of its own.
func locate(choice string, names []string) (place int, detail string) {
	for end := len(choice); end > 0; end = strings.LastIndexByte(choice[:end], ':') {
		name, detail := choice[:end], strings.TrimSpace(choice[min(end+1, len(choice)):])
		place = slices.IndexFunc(names, func(other string) bool { return strings.TrimSpace(other) == name })
		if number, err := strconv.Atoi(name); place < 0 && err == nil && number >= 1 && number <= len(names) {
			place = number - 1
		} else if place < 0 && table.Fold(name) != "" {
			place = slices.IndexFunc(names, func(other string) bool { return table.Fold(other) == table.Fold(name) })
		}
		if place >= 0 {
			return place, detail
		}
	}
	return -1, ""
}

// detail applies what follows the colon of a choice: a unit, a zone or a format.
func (c *column) detail(rule *Rule, text string) error {
	zone, rest := timetext.CutZone(text)
	switch unit, known := rule.Units[table.Fold(text)]; {
	case text == "":
	case known:
		c.unit = unit
	case rule.IsTime && strings.TrimSpace(rest) == "":
		c.zone = zone
	case rule.IsTime:
		c.format = text
	default:
		return fmt.Errorf("--column: %.40q is not a unit of %s", text, rule.Name)
	}
	return nil
}
