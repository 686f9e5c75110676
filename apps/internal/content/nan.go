package content

import "io"

// NaNs mends the JSON that Python writes. It turns each bare NaN into an empty string, which is as long.
type NaNs struct {
	From io.Reader

	inString, escaped bool
	last              byte // outside a string
}

func (n *NaNs) Read(p []byte) (int, error) {
	count, err := n.From.Read(p)
	n.Mend(p[:count])
	return count, err
}

// Mend changes the next part of the text in place.
func (n *NaNs) Mend(text []byte) {
	for i, c := range text {
		switch {
		case n.inString:
			n.inString, n.escaped = n.escaped || c != '"', !n.escaped && c == '\\'
			continue
		case c == '"':
			n.inString = true
		case c == 'N' && n.last == 'a':
			text[i] = ' '
		case c == 'N', c == 'a' && n.last == 'N':
			text[i] = '"'
		}
		n.last = c
	}
}
