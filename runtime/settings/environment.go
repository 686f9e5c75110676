package settings

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/pflag"
)

func variableOf(flag *pflag.Flag) string {
	return strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
}

// fillFromEnvironment takes an empty variable for one that is not set.
func fillFromEnvironment(flags *pflag.FlagSet, prefix string) error {
	var known []string
	for _, flag := range settable(flags) {
		known = append(known, variableOf(flag))
		variable := prefix + variableOf(flag)
		text := strings.TrimSpace(os.Getenv(variable))
		if flag.Changed || text == "" {
			continue
		}
		values := []string{text}
		if repeats(flag) {
			values = strings.Fields(text) // a value may have commas of its own
		}
		for _, value := range values {
			if err := set(flags, flag, value, variable); err != nil {
				return err
			}
		}
	}
	return refuseNearMisses(prefix, known)
}

// refuseNearMisses lets other variables be: they may be for other programs, or
// be those that Kubernetes makes for a service.
func refuseNearMisses(prefix string, known []string) error {
	for _, entry := range os.Environ() {
		variable, value, _ := strings.Cut(entry, "=")
		name, ours := strings.CutPrefix(strings.ToUpper(variable), prefix)
		// Windows finds a variable in any letter case.
		if !ours || value == "" || slices.Contains(known, name) && os.Getenv(prefix+name) != "" {
			continue
		}
		if i := slices.IndexFunc(known, func(meant string) bool { return isNearMiss(name, meant) }); i >= 0 {
			return fmt.Errorf("unknown environment variable %q; did you mean %s?", variable, prefix+known[i])
		}
	}
	return nil
}

// isNearMiss allows one edit or two swapped letters, and two edits in a long name.
func isNearMiss(name, meant string) bool {
	const longName = 8
	switch levenshtein.ComputeDistance(name, meant) {
	case 0, 1:
		return true
	case 2:
		return len(meant) >= longName || slices.Equal(sortedLetters(name), sortedLetters(meant))
	}
	return false
}

func sortedLetters(word string) []byte { return slices.Sorted(slices.Values([]byte(word))) }
