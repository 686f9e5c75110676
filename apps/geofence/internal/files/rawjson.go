package files

import (
	"bytes"
	"encoding/json"
	"iter"
	"strings"
)

// rawJSON is a valid JSON value with no space around it, or nil for one that is absent. Its parts are
// slices of it: encoding/json would copy them at each level of nesting, and decode a whole array at once.
type rawJSON []byte

func (v rawJSON) is(opener byte) bool { return len(v) > 0 && v[0] == opener }

func (v rawJSON) isNull() bool { return v.is('n') }

func (v rawJSON) isNumber() bool { return v.is('-') || len(v) > 0 && v[0] >= '0' && v[0] <= '9' }

// kind names the type of a value that is not null.
func (v rawJSON) kind() string {
	switch {
	case v.is('{'):
		return "object"
	case v.is('['):
		return "array"
	case v.is('"'):
		return "string"
	case v.isNumber():
		return "number"
	}
	return "bool"
}

// text returns a string or a number as text, and anything else as "".
func (v rawJSON) text() (text string) {
	if v.isNumber() {
		return string(v)
	}
	if v.is('"') {
		_ = json.Unmarshal(v, &text) // it is valid
	}
	return text
}

// items visits those of an array. Any other value has none.
func (v rawJSON) items() iter.Seq[rawJSON] {
	return func(yield func(rawJSON) bool) {
		if !v.is('[') {
			return
		}
		for item, rest := cutValue(v[1 : len(v)-1]); item != nil && yield(item); {
			item, rest = cutValue(rest)
		}
	}
}

// members visits those of an object. Any other value has none.
func (v rawJSON) members() iter.Seq2[string, rawJSON] {
	return func(yield func(string, rawJSON) bool) {
		if !v.is('{') {
			return
		}
		for name, rest := cutValue(v[1 : len(v)-1]); name != nil; name, rest = cutValue(rest) {
			var value rawJSON
			value, rest = cutValue(rest)
			if !yield(clip(name.text()), value) {
				return
			}
		}
	}
}

// member returns the last that has a name, in any letter case, or nil.
func (v rawJSON) member(name string) (found rawJSON) {
	for other, value := range v.members() {
		if strings.EqualFold(other, name) {
			found = value
		}
	}
	return found
}

// cutValue returns the first of the values inside an array or an object, or nil.
func cutValue(text []byte) (value rawJSON, rest []byte) {
	text = bytes.TrimLeft(text, " \t\r\n,:")
	if len(text) == 0 {
		return nil, nil
	}
	end := valueLength(text)
	return text[:end], text[end:]
}

// valueLength returns where the value ends with which some text starts. If the text is not valid, that is a guess.
func valueLength(text []byte) int {
	if text[0] != '{' && text[0] != '[' && text[0] != '"' {
		if end := bytes.IndexAny(text, " \t\r\n,:[]{}\x1e"); end >= 0 {
			return max(end, 1)
		}
		return len(text)
	}
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		}
		if depth == 0 {
			return min(i+1, len(text))
		}
	}
	return len(text)
}
