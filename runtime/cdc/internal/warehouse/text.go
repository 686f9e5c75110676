package warehouse

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Text returns a string that a column of text can hold. Each NUL, and each byte
// that is not UTF-8, becomes U+FFFD and two hex digits, and U+FFFD itself is
// doubled. So nothing is lost, and keys that differ stay different.
func Text(text string) string {
	if !strings.ContainsRune(text, 0) && !strings.ContainsRune(text, utf8.RuneError) { // which finds what is not UTF-8 too
		return text
	}
	var b []byte
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == 0, r == utf8.RuneError && size == 1:
			b = fmt.Appendf(b, "\uFFFD%02X", text[0])
		case r == utf8.RuneError:
			b = append(b, "\uFFFD\uFFFD"...)
		default:
			b = append(b, text[:size]...)
		}
		text = text[size:]
	}
	return string(b)
}
