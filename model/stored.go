package model

import (
	"encoding/json"
	"fmt"
	"slices"
)

// A model is stored in the lowest version that can hold it.
const (
	firstVersion = 1
	keepVersion  = 2 // adds Channel.Keep
	rulesVersion = 3 // adds errors, fields' rules, channels' directions, and migrations
)

type stored struct {
	Version int `json:"version"`
	*Schema
}

// Encode returns the form in which a schema is stored.
func (s *Schema) Encode() string {
	text, err := json.Marshal(stored{s.version(), s})
	if err != nil {
		panic(err) // a Schema holds only strings and integers
	}
	return string(text)
}

func (s *Schema) version() int {
	hasRules := func(st *Struct) bool {
		return st.Status != 0 || st.Version != 0 || slices.ContainsFunc(st.Fields, func(f Field) bool { return f.Rules != Rules{} || f.Retiring })
	}
	switch {
	case s.HasDirections(), slices.ContainsFunc(s.structs(), hasRules):
		return rulesVersion
	case slices.ContainsFunc(s.Channels, func(c *Channel) bool { return c.Keep > 0 }):
		return keepVersion
	}
	return firstVersion
}

// Decode is the reverse of Encode. Every name in the schema that it returns
// refers to a declaration, and no value contains itself.
func Decode(text string) (*Schema, error) {
	s := stored{Schema: new(Schema)}
	if err := json.Unmarshal([]byte(text), &s); err != nil {
		return nil, fmt.Errorf("stored model: %w", err)
	}
	if s.Version < firstVersion || s.Version > rulesVersion {
		return nil, fmt.Errorf("stored model has format version %d; this program reads up to version %d", s.Version, rulesVersion)
	}
	if slices.Contains(s.Strings, nil) || slices.Contains(s.Enums, nil) || slices.Contains(s.Channels, nil) ||
		slices.Contains(s.structs(), nil) {
		return nil, fmt.Errorf("stored model %q has an empty declaration", s.Name)
	}
	if err := s.checkReferences(); err != nil {
		return nil, fmt.Errorf("stored model %q: %w", s.Name, err)
	}
	return s.Schema, nil
}
