// Package parts finds the part that each column or property of a user's file plays, and its unit. It goes
// by the words of a name, so "Vehicle Speed (mph)", "gpsSpeedMph" and "speed_mph" all mean the same.
package parts

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/internal/timetext"
)

// Words are separated by spaces, with the most preferred first. A phrase, whose words may come in any order, has plus signs.
type Words string

// Part is what a column can mean. A program numbers its parts from zero.
type Part uint8

const maxParts = 32

// Rules has the rule of each part that one kind of file can have.
type Rules [maxParts]*Rule

// Rule says which names fit a part. A name fits if it has one of the nouns, and no unknown word after
// that. So "Assigned Route" is a route and "Route Colour" is not, as English puts the subject last.
type Rule struct {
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

	words []string // that may be in a name that fits; NewSchema lists them
}

// neutral words tell nothing about a part, and neither do numbers. The s is of a plural.
const neutral Words = "s of the in value"

// Schema is the parts that one kind of file can have.
type Schema struct {
	rules Rules
	parts []Part            // that have a rule
	words map[string]string // each known word, by every spelling of it
}

// NewSchema takes other spellings of the rules' words: abbreviations, and other languages.
func NewSchema(spellings map[string]Words, rules Rules) *Schema {
	s := &Schema{words: map[string]string{}}
	for p, rule := range rules {
		if rule == nil {
			continue
		}
		s.parts = append(s.parts, Part(p))
		own := *rule // the caller's may be in other schemas too
		own.words = slices.Concat(rule.Nouns.each(), rule.Alone.each(), rule.With.each(), rule.Less.each(), rule.Last.each(), neutral.each())
		s.rules[p] = &own
		for _, word := range slices.Concat(own.words, rule.Never.each(), slices.Collect(maps.Keys(rule.Units))) {
			s.words[word] = word
		}
	}
	for word, others := range spellings {
		for _, other := range others.each() {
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

// fits returns how well a name suits each part, by its number.
func (s *Schema) fits(name string) []fit {
	fits := make([]fit, slices.Max(s.parts)+1)
	words, aside := s.split(name)
	if strings.ContainsAny(name, "{}") { // it is some of a JSON document
		return fits
	}
	zone, zoneless := timetext.CutZone(name)
	for _, p := range s.parts {
		f, rule := &fits[p], s.rules[p]
		words, aside := words, aside
		if rule.IsTime && zone != "" {
			f.zone = zone
			if words, aside = s.split(zoneless); len(words) == 0 {
				words = []string{"time"}
			}
		} else if rule.Units != nil {
			f.unit, words = s.unitOf(rule, words, aside)
		}
		f.reversed = rule.Reversed != nil && rule.Reversed.MatchString(name)
		f.rank, f.suits = rule.rank(s.meanings(words), s.meanings(aside), f.zone != "" || f.unit.stated)
	}
	return fits
}

// unitOf takes the unit from a name's brackets or its end. Brackets that hold anything unknown leave it unknown.
func (s *Schema) unitOf(rule *Rule, words, aside []string) (_ Unit, rest []string) {
	unit, rest := rule.Units.cut(words)
	if len(rest) == 0 && unit.stated { // the name is only a unit, such as "mph"
		rest = []string{strings.Join(words, "")}
	}
	if bracketed, _ := rule.Units.cut(aside); bracketed.stated {
		return bracketed, rest
	} else if !unit.stated && !slices.ContainsFunc(s.meanings(aside), rule.isStrange) {
		unit = rule.Units[rule.Default]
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

// each returns the words of the list, and of its phrases.
func (list Words) each() []string { return strings.Fields(strings.ReplaceAll(string(list), "+", " ")) }

// isStrange reports whether a word is none of those that may be in a name that fits.
func (rule *Rule) isStrange(word string) bool { return !slices.Contains(rule.words, word) }

// The tiers of names, from the best.
const (
	plain = iota
	qualified
	vague
	lastResort
)

// unknownWord ranks below any word of a part's With.
const unknownWord = 1000

func (rule *Rule) rank(words, aside []string, statesUnit bool) (rank [5]int, suits bool) {
	noun, last := rule.Nouns.find(words)
	tier := plain
	if last < 0 {
		tier = vague
		if noun, last = rule.Alone.find(words); last < 0 {
			return rank, false
		}
	}
	all := slices.Concat(words, aside)
	isQualified := slices.ContainsFunc(words, rule.isStrange)
	endsStrangely := slices.ContainsFunc(words[last:], rule.isStrange) && (!rule.Several || noun > 0) // but a label may be name_en
	if rule.Never.within(all) || endsStrangely || isQualified && tier == vague {
		return rank, false
	}
	better, _ := rule.With.find(all)
	length := len(words)
	if isQualified { // nothing tells "Start Time" from "Trip End Time"
		better, length = unknownWord, 0
	}
	if rule.Last.within(all) {
		tier += lastResort
	} else if isQualified || rule.Less.within(all) {
		tier = max(tier, qualified)
	}
	unitless := 1
	if statesUnit {
		unitless = 0
	}
	return [...]int{tier, noun, unitless, better, length}, true
}
