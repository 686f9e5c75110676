// Package parts finds the part that each column or property of a user's file plays, and its unit. It goes
// by the words of a name, so "Vehicle Speed (mph)", "gpsSpeedMph" and "speed_mph" all mean the same.
package parts

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/internal/timetext"
)

// Words are separated by spaces, with the most preferred first. A phrase, whose words may come in any order, has plus signs.
type Words string

// Part is what a column can mean. A name fits if it has one of the nouns, and no unknown word after
// that. So "Assigned Route" is a route and "Route Colour" is not, as English puts the subject last.
type Part struct {
	Name string // as --column spells it

	Nouns Words
	Alone Words // nouns that are too vague to count beside an unknown word, and are a last choice
	With  Words // make a name fit better
	Less  Words // make it fit as an unknown word would, wherever they stand
	Last  Words // make it fit only if nothing else does
	Never Words

	Units   Units  // of a measure
	Default string // the unit of a measure that states none
	IsTime  bool
	// Reversed matches a name that has the values of a pair in the other order than usual.
	Reversed *regexp.Regexp
	// Several lets a row take its value from the best of the names that fit and are not blank, as for a label.
	Several bool

	number uint8 // which parts with the same Name share
}

// numbers has each part's by its Name. They start from 1.
var numbers = map[string]uint8{}

// neutral words tell nothing about a part, and neither do numbers. The s is of a plural.
const neutral Words = "s of the in value"

// Schema is the parts that one kind of file can have.
type Schema struct {
	parts []*Part
	words map[string]string // each known word, by every spelling of it
}

// NewSchema takes other spellings of the parts' words: abbreviations, and other languages.
// It is for initialising a package's variables, and is not safe for concurrent use.
func NewSchema(spellings map[string]Words, parts ...*Part) *Schema {
	s := &Schema{parts: parts, words: map[string]string{}}
	for _, p := range parts {
		p.number = cmp.Or(numbers[p.Name], uint8(len(numbers)+1))
		numbers[p.Name] = p.number
		for _, list := range []Words{p.Nouns, p.Alone, p.With, p.Less, p.Last, p.Never, neutral} {
			for word := range strings.FieldsSeq(strings.ReplaceAll(string(list), "+", " ")) {
				s.words[word] = word
			}
		}
		for unit := range p.Units {
			s.words[unit] = unit
		}
	}
	for word, others := range spellings {
		for other := range strings.FieldsSeq(string(others)) {
			s.words[other] = word
		}
	}
	return s
}

var (
	humps   = regexp.MustCompile(`(\p{Ll})(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll}{2})`)
	tokens  = regexp.MustCompile(`\pL+|\d+|%`)
	bracket = regexp.MustCompile(`^(.*?\pL.*?)[(\[](.*)$`)
)

// split returns the words of a name, as it spells them, and apart from them those in brackets.
func (s *Schema) split(name string) (words, aside []string) {
	const maxBytes = 200
	name = name[:min(len(name), maxBytes)]
	if parts := bracket.FindStringSubmatch(name); parts != nil {
		name = parts[1]
		aside, _ = s.split(strings.NewReplacer("(", " ", "[", " ").Replace(parts[2]))
	}
	for _, token := range tokens.FindAllString(strings.ToLower(humps.ReplaceAllString(name, "$1$3 $2$4")), -1) {
		words = append(words, s.unglue(token)...)
	}
	return words, aside
}

func (s *Schema) isUnknown(word string) bool { return s.words[word] == "" }

// unglue parts such as "speedkmh" and "eventtime". Short words occur by chance, so they count only among known ones.
func (s *Schema) unglue(token string) []string {
	const long, longest = 4, 32
	if !s.isUnknown(token) || len(token) > longest {
		return []string{token}
	}
	for i := len(token) - 1; i >= 2; i-- {
		if s.isUnknown(token[:i]) {
			continue
		} else if rest := s.unglue(token[i:]); i >= long || !slices.ContainsFunc(rest, s.isUnknown) {
			return append([]string{token[:i]}, rest...)
		}
	}
	for i := 3; i <= len(token)-long; i++ {
		if !s.isUnknown(token[i:]) {
			return []string{token[:i], token[i:]}
		}
	}
	return []string{token}
}

// meanings gives each word its usual spelling, and leaves out numbers.
func (s *Schema) meanings(words []string) (all []string) {
	for _, word := range words {
		if meaning := s.words[word]; meaning != "" {
			all = append(all, meaning)
		} else if word[0] < '0' || word[0] > '9' {
			all = append(all, word)
		}
	}
	return all
}

// fit is how well a name suits a part, and what it says of the unit.
type fit struct {
	suits    bool
	rank     [5]int // the lower the better, from the left
	unit     Unit
	zone     string
	reversed bool
}

// fits returns a name's for each part.
func (s *Schema) fits(name string) []fit {
	fits := make([]fit, len(s.parts))
	words, aside := s.split(name)
	if strings.ContainsAny(name, "{}") { // it is some of a JSON document
		return fits
	}
	zone, zoneless := timetext.CutZone(name)
	for i, p := range s.parts {
		f, words, aside := &fits[i], words, aside
		if p.IsTime && zone != "" {
			f.zone = zone
			if words, aside = s.split(zoneless); len(words) == 0 {
				words = []string{"time"}
			}
		} else if p.Units != nil {
			f.unit, words = s.unitOf(p, words, aside)
		}
		f.reversed = p.Reversed != nil && p.Reversed.MatchString(name)
		f.rank, f.suits = p.rank(s.meanings(words), s.meanings(aside), f.zone != "" || f.unit.stated)
	}
	return fits
}

// unitOf takes the unit from a name's brackets or its end. Brackets that hold anything unknown leave it unknown.
func (s *Schema) unitOf(p *Part, words, aside []string) (_ Unit, rest []string) {
	unit, rest := p.Units.cut(words)
	if len(rest) == 0 && unit.stated { // the name is only a unit, such as "mph"
		rest = []string{strings.Join(words, "")}
	}
	if bracketed, _ := p.Units.cut(aside); bracketed.stated {
		return bracketed, rest
	} else if !unit.stated && !slices.ContainsFunc(s.meanings(aside), p.isStrange) {
		unit = p.Units[p.Default]
	}
	return unit, rest
}

// find returns the place in the list of the first phrase that is among some words, and the last of its words.
func (list Words) find(words []string) (place, last int) {
	for phrase := range strings.FieldsSeq(string(list)) {
		last = 0
		for word := range strings.SplitSeq(phrase, "+") {
			if i := slices.Index(words, word); i < 0 || last < 0 {
				last = -1
			} else {
				last = max(last, i)
			}
		}
		if last >= 0 {
			return place, last
		}
		place++
	}
	return place, -1
}

func (list Words) within(words []string) bool {
	_, last := list.find(words)
	return last >= 0
}

// isStrange reports whether a word is none of the part's.
func (p *Part) isStrange(word string) bool {
	return !slices.ContainsFunc([]Words{p.Nouns, p.Alone, p.With, p.Less, p.Last, neutral}, func(list Words) bool {
		return strings.Contains(string(list), word) && slices.Contains(strings.Fields(strings.ReplaceAll(string(list), "+", " ")), word)
	})
}

// The tiers of names, from the best.
const (
	plain = iota
	qualified
	vague
	lastResort
)

// unknownWord ranks below any word of a part's With.
const unknownWord = 1000

func (p *Part) rank(words, aside []string, statesUnit bool) (rank [5]int, suits bool) {
	noun, last := p.Nouns.find(words)
	tier := plain
	if last < 0 {
		tier = vague
		if noun, last = p.Alone.find(words); last < 0 {
			return rank, false
		}
	}
	all := slices.Concat(words, aside)
	isQualified := slices.ContainsFunc(words, p.isStrange)
	endsStrangely := slices.ContainsFunc(words[last:], p.isStrange) && (!p.Several || noun > 0) // but a label may be name_en
	if p.Never.within(all) || endsStrangely || isQualified && tier == vague {
		return rank, false
	}
	better, _ := p.With.find(all)
	length := len(words)
	if isQualified { // nothing tells "Start Time" from "Trip End Time"
		better, length = unknownWord, 0
	}
	if p.Last.within(all) {
		tier += lastResort
	} else if isQualified || p.Less.within(all) {
		tier = max(tier, qualified)
	}
	unitless := 1
	if statesUnit {
		unitless = 0
	}
	return [...]int{tier, noun, unitless, better, length}, true
}
