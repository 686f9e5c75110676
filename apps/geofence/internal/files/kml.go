package files

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

const networkLinks = "NetworkLink not followed"

// kmlShapes makes a feature of each Placemark, in whatever folder.
type kmlShapes struct {
	xmlWalker
	document *document
	feature  *feature // nil between them
	field    string   // the name of the ExtendedData being read
	rings    [][]fleet.Point

	coords, whens []string // of a gx:Track
}

func (d *document) readKML(name string, data []byte) error {
	k := &kmlShapes{document: d}
	return k.walk(name, bytes.NewReader(data), k)
}

func (k *kmlShapes) start(name string, element xml.StartElement) error {
	switch name {
	case "placemark":
		k.feature = k.newFeature()
		k.feature.properties[serial] = attribute(element, "id")
	case "data", "simpledata":
		k.field = attribute(element, "name")
	case "networklink":
		k.document.note(networkLinks, fmt.Sprint("line ", k.line()))
	}
	return nil
}

func (k *kmlShapes) end(name, text string) error {
	switch f, parent := k.feature, k.parent(); {
	case f == nil:
	case name == "placemark":
		k.feature = nil
		return k.document.add(*f)
	case name == "name" && parent == "placemark":
		f.properties.set(name, text)
	case name == "value" && parent == "data", name == "simpledata":
		f.properties.set(k.field, text)
	case name == "when" && parent == "timestamp" && !k.within("lookat") && !k.within("camera"):
		f.properties.set("time", text)
	case name == "when" && parent == "track":
		k.whens = append(k.whens, text)
	case name == "coord" && parent == "track":
		k.coords = append(k.coords, text)
	case name == "track":
		return k.endTrack()
	case name == "polygon":
		f.addPolygon(k.rings)
		k.rings = nil
	case name == "coordinates":
		return k.addCoordinates(text)
	}
	return nil
}

// endTrack pairs a gx:Track's positions with its times. An empty position is one that is missing.
func (k *kmlShapes) endTrack() error {
	var line []fleet.Point
	f := k.feature
	if len(k.whens) != len(k.coords) {
		k.whens = make([]string, len(k.coords)) // there is no telling which is whose
	}
	for i, coord := range k.coords {
		if values := append(strings.Fields(strings.ReplaceAll(coord, ",", " ")), ""); len(values) > 1 {
			p, err := parsePoint(values[1], values[0])
			if err != nil {
				return fmt.Errorf("gx:coord %d: %w", i+1, err)
			}
			line, f.times = append(line, p), append(f.times, k.whens[i])
		}
	}
	f.addLine(line)
	k.coords, k.whens = nil, nil
	return nil
}

func (k *kmlShapes) addCoordinates(text string) error {
	points, err := parseCoordinates(text)
	switch {
	case k.parent() == "point":
		k.feature.points = append(k.feature.points, points...)
	case k.within("outerboundaryis"):
		k.rings = slices.Insert(k.rings, 0, points)
	case k.within("polygon"):
		k.rings = append(k.rings, points)
	default:
		k.feature.addLine(points)
		k.feature.times = append(k.feature.times, make([]string, len(points))...)
	}
	return err
}

var looseComma = regexp.MustCompile(`\s+,\s*|,\s+`)

// parseCoordinates reads tuples of longitude,latitude[,altitude], with spaces wherever people put them.
func parseCoordinates(text string) (points []fleet.Point, err error) {
	tuples := strings.Fields(text)
	if slices.ContainsFunc(tuples, func(tuple string) bool { return !strings.Contains(strings.Trim(tuple, ","), ",") }) {
		tuples = strings.Fields(looseComma.ReplaceAllString(text, ","))
	}
	for _, tuple := range tuples {
		values := strings.Split(strings.Trim(tuple, ","), ",")
		if len(values) < 2 || len(values) > 3 && !isLevel(values) {
			return nil, fmt.Errorf("point %d, %.60q, is not longitude,latitude or longitude,latitude,altitude", len(points)+1, tuple)
		}
		for position := range slices.Chunk(values, 3) {
			p, err := parsePoint(position[1], position[0])
			if err != nil {
				return nil, fmt.Errorf("point %d: %w", len(points)+1, err)
			}
			points = append(points, p)
		}
	}
	return points, nil
}

// isLevel reports whether values that have only commas between them are surely triples: every third is the same.
func isLevel(values []string) bool {
	for triple := range slices.Chunk(values, 3) {
		if len(triple) < 3 || triple[2] != values[2] {
			return false
		}
	}
	return true
}
