package printable

import "testing"

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		"a\x1b[2J\r\n\u009b\u202e\u2028": `a\x1b[2J\r\n\u009b\u202e\u2028`,
		"é \"x\"\u200c\\":                "é \"x\"\u200c\\",
		"\x9b":                           "\ufffd",
	} {
		if got := Escape(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
