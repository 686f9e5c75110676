package wire

import (
	"bytes"
	"cmp"
	"encoding/hex"
)

// parseForm adds NAME=VALUE&… to the tree, in which A.1.B is three levels.
func (t *tree) parseForm(form []byte) error {
	for field := range bytes.SplitSeq(form, []byte("&")) {
		if len(field) == 0 {
			continue
		}
		name, value, _ := bytes.Cut(field, []byte("="))
		name, nameOK := unescapeForm(name)
		value, valueOK := unescapeForm(value)
		if !nameOK || !valueOK {
			return MalformedQuery.Errorf("A %% must be followed by two hexadecimal digits.")
		}
		at, depth := int32(root), 0
		for part := range bytes.SplitSeq(name, []byte(".")) {
			var ok bool
			t.nodes[at].kind = kindObject
			if at, ok = t.child(at, part); !ok || depth == maxDepth {
				return tooComplex(MalformedQuery)
			}
			depth++
		}
		if len(t.nodes[at].text) > 0 {
			return MalformedQuery.Errorf("The parameter %.80s is repeated.", name)
		}
		t.nodes[at].text = value
	}
	return nil
}

// child finds or adds one. Shorter names are kept first, which puts a list in the order of its numbers.
func (t *tree) child(parent int32, name []byte) (child int32, ok bool) {
	var after int32
	for i := t.nodes[parent].first; i != 0; after, i = i, t.nodes[i].next {
		other := t.nodes[i].name
		order := cmp.Compare(len(other), len(name))
		if order == 0 {
			order = bytes.Compare(other, name)
		}
		if order == 0 {
			return i, true
		} else if order > 0 {
			break
		}
	}
	return t.insert(parent, after, name)
}

// unescapeForm works in place.
func unescapeForm(b []byte) (plain []byte, ok bool) {
	length := 0
	for i := 0; i < len(b); i, length = i+1, length+1 {
		switch b[i] {
		case '+':
			b[length] = ' '
		case '%':
			if i += 2; i >= len(b) {
				return nil, false
			} else if _, err := hex.Decode(b[length:], b[i-1:i+1]); err != nil {
				return nil, false
			}
		default:
			b[length] = b[i]
		}
	}
	return b[:length:length], true
}
