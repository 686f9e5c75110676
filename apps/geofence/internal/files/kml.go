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
		k.feature.properties[serial] = clip(attribute(element, "id"))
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
	case len(f.properties) > maxProperties:
		return errProperties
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
		return k.document.spend(2*textCost + len(text))
	case name == "coord" && parent == "track":
		k.coords = append(k.coords, clip(text))
		return k.document.spend(2*textCost + pointCost + len(text))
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
	return k.document.spend(lineCost)
}

func (k *kmlShapes) addCoordinates(text string) error {
	ofPolygon := k.within("polygon") && k.parent() != "point"
	var points []fleet.Point
	err := eachCoordinate(text, func(p fleet.Point) error {
		points = append(points, p)
		return k.document.spendOnPoint(k.feature, ofPolygon)
	})
	if err != nil {
		return err
	}
	switch {
	case k.parent() == "point":
		k.feature.points = append(k.feature.points, points...)
	case k.within("outerboundaryis"):
		k.rings = slices.Insert(k.rings, 0, points)
	case ofPolygon:
		k.rings = append(k.rings, points)
	default:
		k.feature.addLine(points)
		if k.document.want == forPositions {
			k.feature.times = append(k.feature.times, make([]string, len(points))...)
		}
	}
	return k.document.spend(lineCost)
}

var looseComma = regexp.MustCompile(`\s+,\s*|,\s+`)

// eachCoordinate reads tuples of longitude,latitude[,altitude], with spaces wherever people put them.
func eachCoordinate(text string, take func(fleet.Point) error) error {
	for tuple := range strings.FieldsSeq(text) {
		if !strings.Contains(strings.Trim(tuple, ","), ",") {
			text = looseComma.ReplaceAllString(text, ",")
			break
		}
	}
	number := 1
	for tuple := range strings.FieldsSeq(text) {
		values := strings.Trim(tuple, ",")
		commas := strings.Count(values, ",")
		if commas == 0 || commas > 2 && !isLevel(values) {
			return fmt.Errorf("point %d, %.60q, is not longitude,latitude or longitude,latitude,altitude", number, tuple)
		}
		for ; values != ""; number++ {
			var triple [3]string
			triple, values = cutTriple(values)
			p, err := parsePoint(triple[1], triple[0])
			if err != nil {
				return fmt.Errorf("point %d: %w", number, err)
			}
			if err := take(p); err != nil {
				return err
			}
		}
	}
	return nil
}

func cutTriple(values string) (triple [3]string, rest string) {
	for i := range triple {
		triple[i], values, _ = strings.Cut(values, ",")
	}
	return triple, values
}

// isLevel reports whether values that have only commas between them are surely triples: every third is the same.
func isLevel(values string) bool {
	level := strings.Count(values, ",")%3 == 2
	first, _ := cutTriple(values)
	for level && values != "" {
		var triple [3]string
		triple, values = cutTriple(values)
		level = triple[2] == first[2]
	}
	return level
}
