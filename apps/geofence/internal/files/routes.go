// Package files reads routes and positions from users' files.
package files

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

const (
	maxGeoJSONBytes = 512 << 20
	maxNesting      = 8
)

// Route is a route's shape.
type Route struct {
	ID    fleet.PlaceID
	Lines [][]fleet.Point
}

// object is any GeoJSON object.
type object struct {
	Type        string
	ID          json.RawMessage
	Properties  map[string]json.RawMessage
	Features    []object
	Geometry    *object
	Geometries  []object
	Coordinates json.RawMessage
}

// idProperties name a route, in order of preference.
var idProperties = []string{"route_id", "routeid", "route", "id", "route_short_name", "ref", "name", "title"}

// ReadRoutes reads the lines of a GeoJSON file. Features with one id are one
// route, and features without lines are passed over.
func ReadRoutes(name string, source io.Reader) ([]Route, error) {
	root, err := readJSON(name, source)
	if err != nil {
		return nil, err
	}
	features := root.Features
	if !strings.EqualFold(root.Type, "FeatureCollection") {
		features = []object{root}
	}
	var routes []Route
	places := map[fleet.PlaceID]int{}
	for i, feature := range features {
		lines, err := feature.lines(0)
		var id fleet.PlaceID
		if err == nil && len(lines) > 0 {
			id, err = fleet.ParsePlaceID(feature.name(strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: feature %d: %w", name, i+1, err)
		} else if len(lines) == 0 {
			continue
		}
		if _, known := places[id]; !known {
			places[id], routes = len(routes), append(routes, Route{ID: id})
		}
		routes[places[id]].Lines = append(routes[places[id]].Lines, lines...)
	}
	if len(routes) == 0 {
		return nil, fmt.Errorf("%s has no lines; a route is a GeoJSON LineString or MultiLineString", name)
	}
	return routes, nil
}

func readJSON(name string, source io.Reader) (root object, err error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), maxGeoJSONBytes+1))
	if err != nil {
		return root, fmt.Errorf("%s: %w", name, err)
	} else if len(text) > maxGeoJSONBytes {
		return root, fmt.Errorf("%s is over the limit of %d MiB", name, maxGeoJSONBytes>>20)
	}
	at := func(offset int64) string {
		before := text[:min(int(offset), len(text))]
		return fmt.Sprintf("%s:%d:%d", name, 1+bytes.Count(before, []byte("\n")), len(before)-bytes.LastIndexByte(before, '\n')-1)
	}
	var syntax *json.SyntaxError
	var mismatch *json.UnmarshalTypeError
	switch err = json.Unmarshal(text, &root); {
	case errors.As(err, &syntax):
		err = fmt.Errorf("%s: not GeoJSON: %w", at(syntax.Offset), err)
	case errors.As(err, &mismatch):
		err = fmt.Errorf("%s: not GeoJSON: a JSON %s does not belong here", at(mismatch.Offset), mismatch.Value)
	}
	return root, err
}

func (o *object) name(fallback string) string {
	keys := slices.Sorted(maps.Keys(o.Properties))
	for _, property := range idProperties {
		if i := slices.IndexFunc(keys, func(key string) bool { return strings.EqualFold(key, property) }); i >= 0 && scalar(o.Properties[keys[i]]) != "" {
			return scalar(o.Properties[keys[i]])
		}
		if property == "id" && scalar(o.ID) != "" {
			return scalar(o.ID)
		}
	}
	return fallback
}

// scalar returns a JSON string or number as text, and anything else as "".
func scalar(raw json.RawMessage) string {
	var text string
	var number json.Number
	if json.Unmarshal(raw, &text) != nil && json.Unmarshal(raw, &number) == nil {
		text = number.String()
	}
	return table.ID(strings.TrimSpace(text))
}

func (o *object) lines(depth int) (lines [][]fleet.Point, err error) {
	var coordinates [][][]json.Number
	switch kind := strings.ToLower(o.Type); {
	case depth > maxNesting:
		return nil, fmt.Errorf("geometries are nested more than %d deep", maxNesting)
	case o.Geometry != nil:
		return o.Geometry.lines(depth + 1)
	case kind == "linestring":
		coordinates = make([][][]json.Number, 1)
		err = json.Unmarshal(o.Coordinates, &coordinates[0])
	case kind == "multilinestring":
		err = json.Unmarshal(o.Coordinates, &coordinates)
	}
	if err != nil {
		return nil, fmt.Errorf("the coordinates are not those of a %s", o.Type)
	}
	for _, positions := range coordinates {
		if line, err := lineOf(positions); err != nil {
			return nil, err
		} else if len(line) > 0 {
			lines = append(lines, line)
		}
	}
	for _, member := range o.Geometries {
		more, err := member.lines(depth + 1)
		if err != nil {
			return nil, err
		}
		lines = append(lines, more...)
	}
	return lines, nil
}

func lineOf(positions [][]json.Number) ([]fleet.Point, error) {
	line := make([]fleet.Point, len(positions))
	for i, position := range positions {
		var lonErr, latErr error
		if len(position) >= 2 {
			line[i].Lon, lonErr = position[0].Float64()
			line[i].Lat, latErr = position[1].Float64()
		}
		if len(position) < 2 || lonErr != nil || latErr != nil {
			return nil, fmt.Errorf("point %d needs a longitude and a latitude", i+1)
		} else if err := line[i].Check(); err != nil {
			return nil, fmt.Errorf("point %d: %w", i+1, err)
		}
	}
	return line, nil
}
