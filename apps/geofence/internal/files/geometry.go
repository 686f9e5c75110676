package files

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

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
		if !o.Geometry.Exists() {
			return fmt.Errorf("not GeoJSON: %.40q is not a type of geometry", o.Type)
		}
	}
	if err := eachItem(o.Geometries, func(raw gjson.Result) error { return s.addMember(raw, depth+1) }); err != nil {
		return err
	}
	return s.addMember(o.Geometry, depth+1)
}

func (s jsonShapes) addMember(raw gjson.Result, depth int) error {
	if raw.Type == gjson.Null {
		return nil
	}
	member, err := decodeObject(raw, depth)
	if err != nil {
		return err
	}
	return s.addGeometry(&member, depth)
}

// eachPart calls add with a single geometry's coordinates, or with each part of those of a multiple one.
func eachPart(o *object, add func(gjson.Result) error) (err error) {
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
func eachItem(array gjson.Result, take func(gjson.Result) error) (err error) {
	if !array.IsArray() && array.Type != gjson.Null {
		return errShape
	} else if array.IsArray() {
		array.ForEach(func(_, item gjson.Result) bool {
			err = take(item)
			return err == nil
		})
	}
	return err
}

func (s jsonShapes) addPoint(raw gjson.Result) error {
	if raw.Type == gjson.Null || raw.IsArray() && !raw.Get("0").Exists() {
		return nil
	}
	p, err := readPosition(raw, 1)
	if err != nil {
		return err
	}
	s.feature.points = append(s.feature.points, p)
	return s.spendOnPoint(s.feature, false)
}

func (s jsonShapes) addLine(raw gjson.Result) error {
	line, err := s.readLine(raw, false)
	s.feature.addLine(line)
	return err
}

func (s jsonShapes) addPolygon(raw gjson.Result) error {
	var rings [][]fleet.Point
	err := eachItem(raw, func(item gjson.Result) error {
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

func (s jsonShapes) readLine(raw gjson.Result, ofPolygon bool) (line []fleet.Point, err error) {
	if err := s.spend(lineCost); err != nil {
		return nil, err
	}
	err = eachItem(raw, func(item gjson.Result) error {
		p, err := readPosition(item, len(line)+1)
		if err != nil {
			return err
		}
		line = append(line, p)
		return s.spendOnPoint(s.feature, ofPolygon)
	})
	return line, err
}

// readPosition takes numbers in quotes too. It names the position in an error by its number.
func readPosition(raw gjson.Result, number int) (p fleet.Point, err error) {
	var lonLat [2]string
	count := 0
	err = eachItem(raw, func(value gjson.Result) error {
		if value.Type != gjson.Number && json.Unmarshal([]byte(value.Raw), new(json.Number)) != nil {
			return errShape
		} else if count < len(lonLat) {
			lonLat[count] = textOf(value)
		}
		count++
		return nil
	})
	if err != nil {
		return p, err
	} else if lonLat[0] == "" || lonLat[1] == "" {
		return p, fmt.Errorf("point %d needs a longitude and a latitude", number)
	} else if p, err = parsePoint(lonLat[1], lonLat[0]); err != nil {
		return p, fmt.Errorf("point %d: %w", number, err)
	}
	return p, nil
}

func (f *feature) addLine(line []fleet.Point) {
	if len(line) > 0 {
		f.lines, f.linePoints = append(f.lines, line), f.linePoints+len(line)
	}
}

func (f *feature) addPolygon(rings [][]fleet.Point) {
	if slices.ContainsFunc(rings, func(ring []fleet.Point) bool { return len(ring) > 0 }) {
		f.polygons = append(f.polygons, rings)
	}
}
