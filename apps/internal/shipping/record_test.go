package shipping

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var record = flag.Bool("record", false, "add what is new to the lists in testdata")

// changes returns the recorded lines that are gone, and the current ones that are not recorded.
func changes(recorded, current []string) (broken, added []string) {
	without := func(lines, others []string) []string {
		others = slices.Sorted(slices.Values(others))
		return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
			_, found := slices.BinarySearch(others, line)
			return found
		})
	}
	return without(recorded, current), without(current, recorded)
}

// compare checks a list against its record. The flag only ever adds: a promise is withdrawn by hand.
func compare(t *testing.T, name string, current []string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	text, err := os.ReadFile(path)
	if !*record || !os.IsNotExist(err) {
		must(t, err)
	}
	recorded := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	broken, added := changes(recorded, current)
	if len(broken) > 0 {
		t.Errorf("a broken promise: %s has these, which are gone or have changed:\n%s", path, strings.Join(broken, "\n"))
	}
	if len(added) > 0 && *record {
		all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(recorded, added))))
		must(t, os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o666))
	} else if len(added) > 0 {
		t.Errorf("these are new; to promise them, run go test ./apps/internal/shipping -run Promised -record\n%s", strings.Join(added, "\n"))
	}
}
