package files

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

// jsonLine is the coordinates of a GeoJSON line or ring.
type jsonLine [][]json.Number

func (f *feature) addGeometry(o *object, depth int) (err error) {
	switch o.Type {
	case "point", "multipoint":
		return eachPart(o, "multipoint", func(position []json.Number) error {
			if len(position) == 0 {
				return nil
			}
			line, err := jsonLine{position}.points()
			f.points = append(f.points, line...)
			return err
		})
	case "linestring", "multilinestring":
		return eachPart(o, "multilinestring", func(positions jsonLine) error {
			line, err := positions.points()
			f.addLine(line)
			return err
		})
	case "polygon", "multipolygon":
		return eachPart(o, "multipolygon", f.addJSONPolygon)
	case "feature", "geometrycollection":
	default:
		if o.Geometry == nil {
			return fmt.Errorf("not GeoJSON: %.40q is not a type of geometry", o.Type)
		}
	}
	for _, raw := range append(o.Geometries, o.Geometry) {
		if raw == nil || string(raw) == "null" {
			continue
		} else if member, err := decodeObject(raw, depth+1); err != nil {
			return err
		} else if err := f.addGeometry(&member, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// eachPart calls add with a single geometry's coordinates, or with each part of those of the multiple type.
func eachPart[Part any](o *object, multiple string, add func(Part) error) (err error) {
	parts := make([]Part, 1)
	if o.Type == multiple {
		err = json.Unmarshal(o.Coordinates, &parts)
	} else {
		err = json.Unmarshal(o.Coordinates, &parts[0])
	}
	if err != nil {
		return fmt.Errorf("the coordinates are not those of a %s", o.Type)
	}
	for _, part := range parts {
		if err := add(part); err != nil {
			return err
		}
	}
	return nil
}

func (f *feature) addJSONPolygon(polygon []jsonLine) (err error) {
	rings := make([][]fleet.Point, len(polygon))
	for i, positions := range polygon {
		if rings[i], err = positions.points(); err != nil {
			return fmt.Errorf("ring %d: %w", i+1, err)
		}
	}
	f.addPolygon(rings)
	return nil
}

func (f *feature) addLine(line []fleet.Point) {
	if len(line) > 0 {
		f.lines = append(f.lines, line)
	}
}

func (f *feature) addPolygon(rings [][]fleet.Point) {
	if slices.ContainsFunc(rings, func(ring []fleet.Point) bool { return len(ring) > 0 }) {
		f.polygons = append(f.polygons, rings)
	}
}

func (l jsonLine) points() (line []fleet.Point, err error) {
	line = make([]fleet.Point, len(l))
	for i, position := range l {
		if len(position) < 2 || position[0] == "" || position[1] == "" {
			return nil, fmt.Errorf("point %d needs a longitude and a latitude", i+1)
		} else if line[i], err = parsePoint(position[1].String(), position[0].String()); err != nil {
			return nil, fmt.Errorf("point %d: %w", i+1, err)
		}
	}
	return line, nil
}
