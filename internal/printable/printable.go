// Package printable tells a terminal from other streams, and makes text from elsewhere safe to show on one.
package printable

import (
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/term"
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

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// WantsColour reports whether a stream is a terminal, and NO_COLOR is not set.
func WantsColour(w io.Writer) bool { return IsTerminal(w) && os.Getenv("NO_COLOR") == "" }
