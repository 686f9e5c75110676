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

	coords []string // of a gx:Track
	series []series // beside them
}

func (d *document) readKML(name string, data []byte) error {
	k := &kmlShapes{document: d}
	return k.walk(name, bytes.NewReader(data), k)
}

func (k *kmlShapes) start(name string, element xml.StartElement) error {
	switch name {
	case "placemark":
		k.feature = k.newFeature()
		k.feature.serial = clip(attribute(element, "id"))
	case "data", "simpledata":
		k.field = attribute(element, "name")
	case "track":
		k.series = []series{{name: "when"}}
	case "simplearraydata":
		k.series = append(k.series, series{name: clip(attribute(element, "name"))})
		return k.document.spend(lineCost)
	case "networklink":
		k.document.note(networkLinks, fmt.Sprint("line ", k.line()))
	}
	return nil
}

func (k *kmlShapes) end(name, text string) error {
	switch f, parent := k.feature, k.parent(); {
	case f == nil:
	case len(f.Names)+len(k.series) > maxProperties:
		return errProperties
	case name == "placemark":
		k.feature = nil
		return k.document.add(*f)
	case name == "name" && parent == "placemark" && !strings.HasPrefix(text, "Untitled "): // as Google Earth calls everything
		f.set(name, text)
	case name == "value" && parent == "data", name == "simpledata":
		f.set(k.field, text)
	case name == "when" && parent == "timestamp" && !k.within("lookat") && !k.within("camera"):
		f.set("TimeStamp", text)
	case k.series != nil && (name == "when" && parent == "track" || name == "value" && parent == "simplearraydata"):
		s := &k.series[0]
		if name == "value" {
			s = &k.series[len(k.series)-1]
		}
		s.values = append(s.values, text)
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

// endTrack pairs a gx:Track's positions with its times and other values. An empty position is one that is missing.
func (k *kmlShapes) endTrack() error {
	var line []fleet.Point
	// If the counts differ, there is no telling which value is whose.
	whole := slices.DeleteFunc(k.series, func(s series) bool { return len(s.values) != len(k.coords) })
	for i, coord := range k.coords {
		if values := append(strings.Fields(strings.ReplaceAll(coord, ",", " ")), ""); len(values) > 1 {
			p, err := parsePoint(values[1], values[0])
			if err != nil {
				return fmt.Errorf("gx:coord %d: %w", i+1, err)
			}
			for _, s := range whole {
				s.values[len(line)] = s.values[i]
			}
			line = append(line, p)
		}
	}
	before := k.feature.linePoints
	k.feature.addLine(line)
	k.coords, k.series = nil, nil
	for _, s := range whole {
		if err := k.document.extend(k.feature, s.name, before, s.values[:len(line)]); err != nil {
			return err
		}
	}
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
