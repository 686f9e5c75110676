package wire

import (
	"strings"
	"unicode/utf8"
)

// IsText reports whether b is UTF-8 with only the characters that XML allows, as SQS asks in either protocol.
func IsText(b []byte) bool {
	for i := 0; i < len(b); {
		if ' ' <= b[i] && b[i] < utf8.RuneSelf {
			i++
			continue
		}
		r, size := utf8.DecodeRune(b[i:])
		if !isCharacter(r) || r == utf8.RuneError && size == 1 {
			return false
		}
		i += size
	}
	return true
}

func isCharacter(r rune) bool {
	return r >= ' ' && r != 0xFFFE && r != 0xFFFF || r == '\t' || r == '\n' || r == '\r'
}

// toText puts U+FFFD in place of whatever IsText would refuse.
func toText(s string) string {
	if IsText([]byte(s)) {
		return s
	}
	return strings.Map(func(r rune) rune {
		if isCharacter(r) {
			return r
		}
		return utf8.RuneError
	}, s)
}

// escapes has what must be written in place of each of the bytes up to the last that needs it.
type escapes ['\\' + 1]string

var inJSON = escapes{'"': `\"`, '\\': `\\`, '\t': `\t`, '\n': `\n`, '\r': `\r`}

var escapesOf = [...]escapes{
	Query:       {'<': "&lt;", '>': "&gt;", '&': "&amp;", '"': "&quot;", '\r': "&#xD;"}, // a parser would drop a bare return
	JSON:        inJSON,
	QueryToJSON: inJSON,
}

// appendEscaped is for what IsText accepts, or any part of that.
func appendEscaped[T string | []byte](b []byte, p Protocol, text T) []byte {
	table, done := &escapesOf[p], 0
	for i := range len(text) {
		if c := text[i]; int(c) < len(table) && table[c] != "" {
			b, done = append(append(b, text[done:i]...), table[c]...), i+1
		}
	}
	return append(b, text[done:]...)
}
