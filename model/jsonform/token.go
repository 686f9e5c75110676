package jsonform

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// parse checks a document's syntax, which gjson takes on trust.
func parse(text []byte) (gjson.Result, error) {
	if !utf8.Valid(text) {
		return gjson.Result{}, errors.New("the JSON is not valid UTF-8")
	}
	const shallowBytes = 4 << 10 // gjson's check is three times as quick, but has no limit on depth
	if len(text) <= shallowBytes && gjson.ValidBytes(text) || json.Valid(text) {
		return gjson.ParseBytes(text), nil
	}
	err := json.Unmarshal(text, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && len(bytes.TrimSpace(text)) > 0 {
		return gjson.Result{}, fmt.Errorf("bad JSON at byte %d: %w", syntax.Offset, err)
	}
	return gjson.Result{}, fmt.Errorf("bad JSON: %w", err)
}

// token is a JSON value, as the parser of a scalar sees it.
type token struct {
	kind gjson.Type
	text string // as written, except that a string has no quotes or escapes
}

// tokenOf refuses half of a surrogate pair, which gjson turns into U+FFFD in silence.
func tokenOf(value gjson.Result) (token, error) {
	if value.Type != gjson.String {
		return token{value.Type, value.Raw}, nil
	}
	for rest := value.Raw; strings.Contains(rest, `\`); {
		_, rest, _ = strings.Cut(rest, `\`)
		switch first := escapedRune(rest); {
		case !utf16.IsSurrogate(first):
			rest = rest[1:]
		case rest[5] != '\\' || utf16.DecodeRune(first, escapedRune(rest[6:])) == utf8.RuneError:
			return token{}, fmt.Errorf(`\u%04x is half of a surrogate pair, and no character`, first)
		default:
			rest = rest[len(`ud800\udc00`):]
		}
	}
	return token{gjson.String, value.Str}, nil
}

// escapedRune reads the uXXXX that follows a backslash. It returns 0 for any other escape.
func escapedRune(rest string) rune {
	if rest[0] != 'u' {
		return 0
	}
	code, _ := strconv.ParseUint(rest[1:5], 16, 16)
	return rune(code)
}

func (t token) String() string {
	switch {
	case t.kind == gjson.String:
		return fmt.Sprintf("%.60q", t.text)
	case t.text[0] == '{':
		return "an object"
	case t.text[0] == '[':
		return "an array"
	}
	return fmt.Sprintf("%.60s", t.text)
}

func (t token) mismatch(want string) error { return fmt.Errorf("want %s, found %v", want, t) }
