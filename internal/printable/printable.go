// Package printable makes text from elsewhere safe to show on a terminal.
package printable

import (
	"strconv"
	"strings"
	"unicode"
)

// Escape spells out, as Go does in a string, whatever could end the line, move
// the cursor, or change how the rest of the line looks.
func Escape(text string) string {
	return EscapeFunc(text, func(r rune) bool {
		return !unicode.IsGraphic(r) && r != '\u200c' && r != '\u200d' // some scripts need the joiners
	})
}

// EscapeFunc spells out the characters that needsEscape chooses.
func EscapeFunc(text string, needsEscape func(rune) bool) string {
	var escaped strings.Builder
	for _, r := range text {
		if needsEscape(r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
