package simtest

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/runtime/internal/sim"
)

const (
	shownSteps  = 20
	shownFaults = 10
)

var quoted = regexp.MustCompile(`"[^"\n]+"`)

// report describes a failure. again is a second run of its seed.
func report(test string, seed uint64, outcome, again sim.Outcome) string {
	var text strings.Builder
	fmt.Fprintf(&text, "seed %d failed %v\n", seed, outcome.Failure)
	writeEvents(&text, shorten(outcome.History, quoted.FindAllString(outcome.Failure.Error(), -1)))
	if again.Fingerprint != outcome.Fingerprint {
		text.WriteString("It does not replay exactly. Look for a real clock, other chance, the order of a Go map, or a variable that outlives a run.\n")
	}
	fmt.Fprintf(&text, "For its whole history: go test -v -run '^%s$' -tandem.seed=%d", test, seed)
	return text.String()
}

// shorten returns the last steps that mention any of some words, or else the last of all, with the last faults.
func shorten(history []sim.Event, words []string) (short []sim.Event) {
	mentions := func(e sim.Event) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(e.Text, word) })
	}
	filters := slices.ContainsFunc(history, mentions)
	steps, faults := 0, 0
	for _, e := range slices.Backward(history) {
		switch {
		case e.IsFault && faults < shownFaults:
			faults++
		case !e.IsFault && steps < shownSteps && (!filters || mentions(e)):
			steps++
		default:
			continue
		}
		short = append(short, e)
	}
	slices.Reverse(short)
	return short
}

func writeEvents(w io.Writer, events []sim.Event) {
	for _, e := range events {
		fmt.Fprintf(w, "%8.3fs %s\n", e.At.Seconds(), e.Text)
	}
}
