package model

import (
	"encoding/json"
	"fmt"
	"slices"
)

const storedVersion = 1

type stored struct {
	Version int `json:"version"`
	*Schema
}

// Encode returns the form in which a schema is stored.
func (s *Schema) Encode() string {
	text, err := json.Marshal(stored{storedVersion, s})
	if err != nil {
		panic(err) // a Schema holds only strings and integers
	}
	return string(text)
}

// Decode is the reverse of Encode. Every name in the schema that it returns
// refers to a declaration, and no value contains itself.
func Decode(text string) (*Schema, error) {
	s := stored{Schema: new(Schema)}
	if err := json.Unmarshal([]byte(text), &s); err != nil {
		return nil, fmt.Errorf("stored model: %w", err)
	}
	if s.Version != storedVersion {
		return nil, fmt.Errorf("stored model has format version %d; this program reads version %d", s.Version, storedVersion)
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
