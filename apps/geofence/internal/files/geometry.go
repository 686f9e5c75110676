package files

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

var errShape = errors.New("the coordinates are not those of their type")

// jsonShapes reads one feature's GeoJSON geometries, a point at a time.
type jsonShapes struct {
	*document
	feature *feature
}

func (s jsonShapes) addGeometry(o *object, depth int) error {
	switch o.Type {
	case "point", "multipoint":
		return eachPart(o, s.addPoint)
	case "linestring", "multilinestring":
		return eachPart(o, s.addLine)
	case "polygon", "multipolygon":
		return eachPart(o, s.addPolygon)
	case "feature", "geometrycollection":
	default:
		if o.Geometry == nil {
			return fmt.Errorf("not GeoJSON: %.40q is not a type of geometry", o.Type)
		}
	}
	for raw := range o.Geometries.items() {
		if err := s.addMember(raw, depth+1); err != nil {
			return err
		}
	}
	return s.addMember(o.Geometry, depth+1)
}

func (s jsonShapes) addMember(raw rawJSON, depth int) error {
	if raw == nil || raw.isNull() {
		return nil
	}
	member, err := decodeObject(raw, depth)
	if err != nil {
		return err
	}
	return s.addGeometry(&member, depth)
}

// eachPart calls add with a single geometry's coordinates, or with each part of those of a multiple one.
func eachPart(o *object, add func(rawJSON) error) (err error) {
	if strings.HasPrefix(o.Type, "multi") {
		err = eachItem(o.Coordinates, add)
	} else {
		err = add(o.Coordinates)
	}
	if errors.Is(err, errShape) {
		return fmt.Errorf("the coordinates are not those of a %s", o.Type)
	}
	return err
}

// eachItem takes null for an empty array.
func eachItem(array rawJSON, take func(rawJSON) error) error {
	if !array.is('[') && !array.isNull() {
		return errShape
	}
	for item := range array.items() {
		if err := take(item); err != nil {
			return err
		}
	}
	return nil
}

func (s jsonShapes) addPoint(raw rawJSON) error {
	position, err := readPosition(raw)
	if err != nil || position.values == 0 {
		return err
	}
	p, err := position.point(1)
	if err != nil {
		return err
	}
	s.feature.points = append(s.feature.points, p)
	return s.spendOnPoint(s.feature, false)
}

func (s jsonShapes) addLine(raw rawJSON) error {
	line, err := s.readLine(raw, false)
	s.feature.addLine(line)
	return err
}

func (s jsonShapes) addPolygon(raw rawJSON) error {
	var rings [][]fleet.Point
	err := eachItem(raw, func(item rawJSON) error {
		ring, err := s.readLine(item, true)
		if err != nil {
			return fmt.Errorf("ring %d: %w", len(rings)+1, err)
		}
		rings = append(rings, ring)
		return nil
	})
	s.feature.addPolygon(rings)
	return err
}

func (s jsonShapes) readLine(raw rawJSON, ofPolygon bool) (line []fleet.Point, err error) {
	if err := s.spend(lineCost); err != nil {
		return nil, err
	}
	err = eachItem(raw, func(item rawJSON) error {
		position, err := readPosition(item)
		if err != nil {
			return err
		}
		p, err := position.point(len(line) + 1)
		if err != nil {
			return err
		}
		line = append(line, p)
		return s.spendOnPoint(s.feature, ofPolygon)
	})
	return line, err
}

// position is the start of a GeoJSON position. A value that is null or missing is "".
type position struct {
	lon, lat string
	values   int
}

// readPosition takes numbers in quotes too.
func readPosition(raw rawJSON) (p position, err error) {
	err = eachItem(raw, func(value rawJSON) error {
		if !value.isNumber() && json.Unmarshal(value, new(json.Number)) != nil {
			return errShape
		}
		switch p.values++; p.values {
		case 1:
			p.lon = value.text()
		case 2:
			p.lat = value.text()
		}
		return nil
	})
	return p, err
}

// point names the position in an error by its number.
func (p position) point(number int) (fleet.Point, error) {
	if p.lon == "" || p.lat == "" {
		return fleet.Point{}, fmt.Errorf("point %d needs a longitude and a latitude", number)
	}
	point, err := parsePoint(p.lat, p.lon)
	if err != nil {
		return point, fmt.Errorf("point %d: %w", number, err)
	}
	return point, nil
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
