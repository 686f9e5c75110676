package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Pos is a place in a file. Lines and columns count from 1; 0 means unknown.
type Pos struct {
	File         string
	Line, Column int
}

func (p Pos) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Problem is one mistake, with its likely repair.
type Problem struct {
	Pos     Pos
	Message string
}

// Problems is an error that lists mistakes, one to a line.
type Problems []Problem

const maxProblemsShown = 50

// Add appends a problem at pos, with a formatted message.
func (ps *Problems) Add(pos Pos, format string, args ...any) {
	*ps = append(*ps, Problem{pos, fmt.Sprintf(format, args...)})
}

// Err returns the problems in file order, or nil if there are none.
func (ps Problems) Err() error {
	if len(ps) == 0 {
		return nil
	}
	slices.SortStableFunc(ps, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Pos.File, b.Pos.File), a.Pos.Line-b.Pos.Line, a.Pos.Column-b.Pos.Column)
	})
	// A shared declaration is read at each use, and its mistakes with it.
	seen := map[Problem]bool{}
	return slices.DeleteFunc(slices.Clone(ps), func(p Problem) bool {
		repeated := seen[p]
		seen[p] = true
		return repeated
	})
}

func (ps Problems) Error() string {
	var lines []string
	for _, p := range ps[:min(len(ps), maxProblemsShown)] {
		lines = append(lines, p.Pos.String()+": "+p.Message)
	}
	if len(ps) > maxProblemsShown {
		lines = append(lines, fmt.Sprintf("and %d more", len(ps)-maxProblemsShown))
	}
	return strings.Join(lines, "\n")
}

// Suggest returns the end of a message about an unknown word: the choice that
// was probably meant, or else the first few choices.
func Suggest(word string, choices []string) string {
	const listed = 16
	// The word may lack only its ending, such as a unit.
	completion := find(choices, func(choice string) bool { return strings.HasPrefix(choice, word+"_") })
	best := cmp.Or(nearest(word, choices, 2), completion, nearest(word, choices, min(len(word)/3+2, 4)))
	switch {
	case best != "":
		return fmt.Sprintf("did you mean %q?", best)
	case len(choices) == 0:
		return "none is declared"
	case len(choices) > listed:
		return "choose from " + strings.Join(choices[:listed], ", ") + ", …"
	}
	return "choose from " + strings.Join(choices, ", ")
}

// nearest returns the choice most like word, if it is under limit edits away.
func nearest(word string, choices []string, limit int) (best string) {
	for _, choice := range choices {
		if max(len(word)-len(choice), len(choice)-len(word)) >= limit || len(choice) > maxNameBytes {
			continue
		}
		if d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(choice)); d < limit {
			best, limit = choice, d
		}
	}
	return best
}
