package model_test

import (
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/model"
)

func TestDecodeRefusesWhatCannotBeWalked(t *testing.T) {
	withField := func(fieldType string) string {
		return `"values": [{"name": "V", "fields": [{"name": "f", "type": ` + fieldType + `}]}]`
	}
	for body, want := range map[string]string{
		`,`:                  "invalid character",
		`"version": 4`:       "format version 4",
		`"messages": [null]`: "empty declaration",
		`"messages": [{}]`:   "empty or repeated",
		`"messages": [{"name": "A"}], "enums": [{"name": "A"}]`: "empty or repeated",
		`"root": "A"`: "not an entity",
		`"entities": [{"name": "A", "key": "k"}]`:              "not one of its fields",
		`"channels": [{"messages": ["A"]}]`:                    "not declared",
		`"channels": [{"replies": {"A": "B"}}]`:                "not declared",
		withField(`{"kind": "complex"}`):                       "malformed",
		withField(`{"kind": "list"}`):                          "malformed",
		withField(`{"kind": "map", "elem": {"kind": "bool"}}`): "malformed",
		withField(`{"kind": "entity", "name": "V"}`):           "malformed",
		withField(`{"kind": "value", "name": "V"}`):            "contain itself",
	} {
		if _, err := model.Decode(`{"version": 1, ` + body + "}"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives error %v, want %q", body, err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	good := load(f, "testdata/good.yaml")
	f.Add(good.Encode())
	f.Fuzz(func(t *testing.T, text string) {
		decoded, err := model.Decode(text)
		if err != nil {
			return
		}
		if decoded.Encode() == good.Encode() && len(good.Breaks(decoded)) > 0 {
			t.Fatal("a schema cannot read its own data")
		}
		// Whatever they find, these must not panic.
		good.Breaks(decoded)
		decoded.Breaks(good)
		decoded.Breaks(decoded)
	})
}
