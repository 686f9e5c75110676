package warehouse

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzTextIsStorableAndKeepsKeysApart(f *testing.F) {
	for _, pair := range [][2]string{{"\x00", "\uFFFD00"}, {"\xff", "\xfe"}, {"\xff", "\uFFFD"}, {"\uFFFD\x00", "\uFFFD\uFFFD00"}, {`é'\`, ""}} {
		f.Add(pair[0], pair[1])
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		stored := Text(a)
		isPlain := utf8.ValidString(a) && !strings.ContainsAny(a, "\x00\uFFFD")
		if !utf8.ValidString(stored) || strings.Contains(stored, "\x00") || isPlain != (stored == a) || (stored == Text(b)) != (a == b) {
			t.Errorf("%q is stored as %q, and %q as %q", a, stored, b, Text(b))
		}
	})
}
