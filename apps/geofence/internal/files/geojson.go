package files

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const maxNesting = 8

// object is any GeoJSON object. Its members are decoded one at a time, so that an error can name its feature.
type object struct {
	Type                        string // in lower case
	ID, Properties, Coordinates rawJSON
	Features, Geometries        rawJSON
	Geometry                    rawJSON
}

type jsonReader struct {
	*document
	count  int  // of features
	ownIDs bool // the ids are not just the features' places, from 0
}

// readGeoJSON reads one object or several, one after another or in an array.
func (d *document) readGeoJSON(name string, data []byte) error {
	const between = " \t\r\n\x1e" // the last is the separator of RFC 8142
	text, err := decodeInPlace(name, data)
	if err != nil {
		return err
	}
	text = bytes.TrimRight(text, "\x1a")
	r := jsonReader{document: d}
	for rest := bytes.TrimLeft(text, between); len(rest) > 0; {
		value := rest[:valueLength(rest)]
		if !json.Valid(value) {
			return syntaxError(name, text, len(text)-len(rest))
		}
		if err := r.collect(value, 0); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		rest = bytes.TrimLeft(rest[len(value):], between)
	}
	return nil
}

// decodeInPlace is asUTF8 for a whole file. It copies only one in UTF-16.
func decodeInPlace(name string, data []byte) ([]byte, error) {
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return readWhole(name, asUTF8(bytes.NewReader(data)), maxDocumentBytes)
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), nil
}

// syntaxError describes what is wrong with the value at start.
func syntaxError(name string, text []byte, start int) error {
	syntax, found := errors.AsType[*json.SyntaxError](json.Unmarshal(text[start:], new(struct{})))
	if !found {
		return fmt.Errorf("%s is not GeoJSON", name)
	}
	before := text[:min(start+int(syntax.Offset), len(text))]
	// The decoder meets the end of the text as a space.
	if len(before) == len(text) && (strings.HasPrefix(syntax.Error(), "unexpected end") || strings.Contains(syntax.Error(), "' '")) {
		return fmt.Errorf("%s is cut short: its JSON does not end", name)
	}
	return fmt.Errorf("%s:%d:%d: not GeoJSON: %w", name, 1+bytes.Count(before, []byte("\n")), len(before)-bytes.LastIndexByte(before, '\n')-1, syntax)
}

func decodeObject(raw rawJSON, depth int) (o object, err error) {
	if depth > maxNesting {
		return o, fmt.Errorf("collections are nested more than %d deep", maxNesting)
	}
	var kind, crs rawJSON
	for name, value := range raw.members() {
		switch strings.ToLower(name) {
		case "type":
			kind = value
		case "id":
			o.ID = value
		case "properties":
			o.Properties = value
		case "coordinates":
			o.Coordinates = value
		case "features":
			o.Features = value
		case "geometries":
			o.Geometries = value
		case "geometry":
			o.Geometry = value
		case "crs":
			crs = value
		}
	}
	o.Type = strings.ToLower(clip(kind.text()))
	return o, cmp.Or(expectJSON("a feature or a geometry", raw, '{'), expectJSON("type", kind, '"'),
		expectJSON("features", o.Features, '['), expectJSON("geometries", o.Geometries, '['), checkCRS(crs))
}

// expectJSON returns an error unless a value is absent, null, or starts with an opener.
func expectJSON(what string, value rawJSON, opener byte) error {
	if value == nil || value.isNull() || value.is(opener) {
		return nil
	}
	return fmt.Errorf("not GeoJSON: %s cannot be a JSON %s", what, value.kind())
}

func (r *jsonReader) collect(raw rawJSON, depth int) (err error) {
	o := object{Features: raw}
	if !raw.is('[') || depth > 0 {
		o, err = decodeObject(raw, depth)
	}
	switch {
	case err != nil && depth > 0:
		return fmt.Errorf("feature %d: %w", r.count+1, err)
	case err != nil:
		return err
	case o.Type == "topology":
		return errors.New("this is TopoJSON; convert it to GeoJSON, as with topo2geo or ogr2ogr")
	case o.Type == "featurecollection" || o.Features.is('['):
		for member := range o.Features.items() {
			if err := r.collect(member, depth+1); err != nil {
				return err
			}
		}
		return nil
	case o.Type == "" && o.Geometry == nil && r.count == 0:
		return errors.New(`this is JSON but not GeoJSON: it has no "type", so no lines, areas or times`)
	}
	r.count++
	f := feature{where: fmt.Sprint("feature ", r.count)}
	if err := r.readFeature(&f, &o); err != nil {
		return fmt.Errorf("%s: %w", f.where, err)
	}
	return nil
}

func (r *jsonReader) readFeature(f *feature, o *object) error {
	if err := r.describe(f, o); err != nil {
		return err
	}
	r.identify(f, clip(o.ID.text()))
	if err := (jsonShapes{r.document, f}).addGeometry(o, 0); err != nil {
		return err
	}
	return r.add(*f)
}

// identify tells a feature's own id from the row number that pandas or ArcGIS puts there.
func (r *jsonReader) identify(f *feature, id string) {
	r.ownIDs = r.ownIDs || id != fmt.Sprint(r.count-1)
	if r.ownIDs && id != f.properties["objectid"] && id != f.properties["fid"] {
		f.properties.set("id", id)
	} else {
		f.properties[serial] = id
	}
}

var (
	crsCode = regexp.MustCompile(`(?i)(CRS:?8[34]|WGS ?84|\d{4,6})h?$`)
	// These are in degrees, and within about two metres of WGS 84.
	nearWGS84 = strings.Fields("4326 4979 4269 4152 4759 6318 4617 4258 4937 4171 4619 4283 7844 4167 4674 4612 6668 4490 4148")
)

// checkCRS reads the member that GeoJSON had before RFC 7946.
func checkCRS(crs rawJSON) error {
	about := crs.member("properties")
	name := clip(cmp.Or(about.member("name").text(), about.member("code").text(), about.member("href").text(), crs.text()))
	code := crsCode.FindStringSubmatch(name)
	if name == "" || code != nil && (code[1][0] > '9' || slices.Contains(nearWGS84, code[1])) {
		return nil
	}
	return fmt.Errorf("its crs is %.80q, not WGS 84 degrees; convert it, as with ogr2ogr -t_srs EPSG:4326", name)
}

func (r *jsonReader) describe(f *feature, o *object) error {
	all := map[string]rawJSON{}
	for name, value := range o.Properties.members() { // some programs write [] for none
		all[name] = value
		if len(all) > maxProperties {
			return errProperties
		}
	}
	f.properties = properties{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		f.properties.set(name, all[name].text())
	}
	f.properties.setGroups(all["groups"])
	for _, times := range []rawJSON{all["coordTimes"], all["coordinateProperties"].member("times"), all["times"]} {
		if f.times != nil || r.want != forPositions {
			break
		}
		if err := r.addTimes(f, times, 2); err != nil {
			return err
		}
	}
	return nil
}

// addTimes flattens arrays that are nested up to a depth.
func (r *jsonReader) addTimes(f *feature, times rawJSON, depth int) (err error) {
	for item := range times.items() {
		if item.is('[') && depth > 1 {
			err = r.addTimes(f, item, depth-1)
		} else {
			f.times = append(f.times, item.text())
			err = r.spend(textCost + len(item))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
