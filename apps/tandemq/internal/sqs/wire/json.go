package wire

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// scanner parses JSON in place. The standard decoder is several times slower, and would
// turn what SQS must refuse, such as half a surrogate pair, into U+FFFD.
type scanner struct {
	*tree
	rest       []byte
	tooComplex bool
}

func (t *tree) parseJSON(body []byte) error {
	s := scanner{tree: t, rest: body}
	if s.skipSpace(); len(s.rest) == 0 {
		return nil
	}
	ok := s.rest[0] == '{' && s.value(root, 0)
	if s.skipSpace(); s.tooComplex {
		return tooComplex(Serialization)
	} else if !ok || len(s.rest) > 0 {
		return Serialization.Errorf("The body is not a JSON object: see byte %d.", len(body)-len(s.rest))
	}
	return nil
}

func (s *scanner) skipSpace() {
	for len(s.rest) > 0 && (s.rest[0] == ' ' || s.rest[0] == '\n' || s.rest[0] == '\t' || s.rest[0] == '\r') {
		s.rest = s.rest[1:]
	}
}

// take passes over one of some bytes, if that is next.
func (s *scanner) take(choices string) bool {
	if len(s.rest) == 0 || strings.IndexByte(choices, s.rest[0]) < 0 {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *scanner) token(c string) bool {
	s.skipSpace()
	return s.take(c)
}

func (s *scanner) word(word string) (found bool) {
	s.rest, found = bytes.CutPrefix(s.rest, []byte(word))
	return found
}

func (s *scanner) value(at int32, depth int) (ok bool) {
	s.skipSpace()
	switch n, start := &s.nodes[at], s.rest; {
	case s.take(`"`):
		n.text, ok = s.quoted()
		return ok
	case s.take("{"):
		n.kind = kindObject
		return s.collection(at, depth, "}")
	case s.take("["):
		n.kind = kindArray
		return s.collection(at, depth, "]")
	case s.word("null"):
		n.kind = kindNull
		return true
	case s.word("true"), s.word("false"), s.number():
		n.text = start[:len(start)-len(s.rest)]
		return true
	}
	return false
}

func (s *scanner) collection(parent int32, depth int, end string) bool {
	if s.token(end) {
		return true
	}
	for child := int32(0); ; {
		var name []byte
		var ok bool
		if end == "}" {
			if !s.token(`"`) {
				return false
			} else if name, ok = s.quoted(); !ok || !s.token(":") {
				return false
			}
		}
		if child, ok = s.insert(parent, child, name); !ok || depth == maxDepth {
			s.tooComplex = true
			return false
		} else if !s.value(child, depth+1) {
			return false
		} else if !s.token(",") {
			return s.take(end)
		}
	}
}

func (s *scanner) number() bool {
	if s.take("-"); !s.take("0") && !s.digits() {
		return false
	} else if s.take(".") && !s.digits() {
		return false
	} else if !s.take("eE") {
		return true
	}
	s.take("+-")
	return s.digits()
}

func (s *scanner) digits() bool {
	count := countDigits(s.rest)
	s.rest = s.rest[count:]
	return count > 0
}

// quoted reads a string from just after its opening quote. No escape is shorter than what it stands for.
func (s *scanner) quoted() (text []byte, ok bool) {
	for text = s.rest[:0]; ; {
		plain := 0
		for rest := s.rest; plain < len(rest) && rest[plain] != '"' && rest[plain] != '\\' && rest[plain] >= ' '; {
			plain++
		}
		text, s.rest = append(text, s.rest[:plain]...), s.rest[plain:]
		if s.take(`"`) {
			return text[:len(text):len(text)], true
		} else if !s.take(`\`) {
			return nil, false
		} else if text, ok = s.appendEscaped(text); !ok {
			return nil, false
		}
	}
}

func (s *scanner) appendEscaped(text []byte) (_ []byte, ok bool) {
	const escapes, meanings = `"\/bfnrt`, "\"\\/\b\f\n\r\t"
	if before := s.rest; s.take(escapes) {
		return append(text, meanings[strings.IndexByte(escapes, before[0])]), true
	}
	r, ok := s.codeUnit("u")
	if !ok || !utf16.IsSurrogate(r) {
		return utf8.AppendRune(text, r), ok
	}
	before := s.rest
	second, _ := s.codeUnit(`\u`)
	if r = utf16.DecodeRune(r, second); r == utf8.RuneError {
		s.rest = before
		return append(text, 0xff), true // which IsText refuses
	}
	return utf8.AppendRune(text, r), true
}

func (s *scanner) codeUnit(prefix string) (r rune, ok bool) {
	var unit [2]byte
	if !s.word(prefix) || len(s.rest) < 4 {
		return 0, false
	} else if _, err := hex.Decode(unit[:], s.rest[:4]); err != nil {
		return 0, false
	}
	s.rest = s.rest[4:]
	return rune(binary.BigEndian.Uint16(unit[:])), true
}
