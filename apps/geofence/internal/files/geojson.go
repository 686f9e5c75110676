package files

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"

	"github.com/tandem-platform/tandem/apps/internal/content"
)

const maxNesting = 8

// object is any GeoJSON object. Its members are decoded one at a time, so that an error can name its feature.
type object struct {
	Type                           string // in lower case
	ID, Properties, Coordinates    gjson.Result
	Features, Geometries, Geometry gjson.Result
}

type jsonReader struct {
	*document
	count  int  // of features
	ownIDs bool // the ids are not just the features' places, from 0

	located   bool  // some plain record has had a position
	unlocated error // what the first without one lacked
}

// readGeoJSON reads one object or several, one after another or in an array.
func (d *document) readGeoJSON(name string, data []byte) error {
	const between = " \t\r\n\x1e" // the last is the separator of RFC 8142
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		data = content.Head(data)
	}
	data = bytes.TrimRight(bytes.TrimPrefix(data, []byte("\ufeff")), "\x1a")
	if bytes.Contains(data, []byte("NaN")) {
		data = bytes.Clone(data)
		new(content.NaNs).Mend(data)
	}
	r := jsonReader{document: d}
	// The values are slices of the file, which is not changed again: encoding/json would copy them at each level of nesting.
	for rest := strings.TrimLeft(unsafe.String(unsafe.SliceData(data), len(data)), between); rest != ""; {
		var value gjson.Result
		gjson.ForEachLine(rest, func(first gjson.Result) bool {
			value = first
			return false
		})
		start := len(data) - len(rest)
		if !json.Valid(data[start : start+len(value.Raw)]) {
			return syntaxError(name, data, start)
		} else if err := r.collect(value, wrapping{}); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		rest = strings.TrimLeft(rest[len(value.Raw):], between)
	}
	if !r.located && r.unlocated != nil {
		return fmt.Errorf("%s: %w", name, r.unlocated)
	}
	return nil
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

func decodeObject(raw gjson.Result, depth int) (o object, err error) {
	if depth > maxNesting {
		return o, fmt.Errorf("collections are nested more than %d deep", maxNesting)
	} else if !raw.IsObject() {
		return o, expectJSON("a feature or a geometry", raw, '{')
	}
	var kind, crs gjson.Result
	members := map[string]*gjson.Result{
		"type": &kind, "crs": &crs, "id": &o.ID, "properties": &o.Properties, "coordinates": &o.Coordinates, "features": &o.Features, "geometries": &o.Geometries, "geometry": &o.Geometry,
	}
	for name, value := range raw.ForEach {
		if member := members[strings.ToLower(name.Str)]; member != nil {
			*member = value
		}
	}
	o.Type = strings.ToLower(clip(kind.Str))
	if crs.IsObject() {
		crs = crs.Get("properties.[name,code,href].0")
	}
	return o, cmp.Or(expectJSON("features", o.Features, '['), expectJSON("geometries", o.Geometries, '['), checkCRS(textOf(crs)))
}

// expectJSON returns an error unless a value is absent, null, or starts with an opener.
func expectJSON(what string, value gjson.Result, opener byte) error {
	if value.Type == gjson.Null || value.Raw[0] == opener {
		return nil
	}
	return fmt.Errorf("not GeoJSON: %s cannot be %.20q", what, value.Raw)
}

// textOf returns a string, a number or a truth as it is written, and anything else as "".
func textOf(value gjson.Result) string {
	if value.Type == gjson.String || value.Type == gjson.Null || value.Type == gjson.JSON {
		return value.Str
	}
	return value.Raw
}

func (r *jsonReader) collect(raw gjson.Result, around wrapping) (err error) {
	o := object{Features: raw}
	if !raw.IsArray() || around.depth > 0 {
		o, err = decodeObject(raw, around.depth)
	}
	switch {
	case err != nil && around.depth > 0:
		return fmt.Errorf("feature %d: %w", r.count+1, err)
	case err != nil:
		return err
	case o.Type == "topology":
		return errors.New("this is TopoJSON; convert it to GeoJSON, as with topo2geo or ogr2ogr")
	case o.Type == "featurecollection" || o.Features.IsArray():
		around.depth++
		return eachItem(o.Features, func(member gjson.Result) error { return r.collect(member, around) })
	}
	f := feature{where: fmt.Sprint("feature ", r.count+1), straight: true}
	if o.Geometry.IsObject() || o.Coordinates.IsArray() || o.Geometries.Exists() || o.Type == "feature" {
		r.count++
		err = r.readFeature(&f, &o)
	} else if lists := r.listsIn(raw, around); lists != nil {
		return r.unwrap(raw, lists, around)
	} else {
		r.count++
		err = r.readRecord(&f, raw, around)
	}
	if err == nil {
		err = r.add(f)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.where, err)
	}
	return nil
}

func (r *jsonReader) readFeature(f *feature, o *object) error {
	if err := r.describe(f, "", o.Properties, maxNesting); err != nil {
		return err
	}
	// pandas and ArcGIS put the row's number where a feature's own id goes.
	f.serial = clip(textOf(o.ID))
	r.ownIDs = r.ownIDs || f.serial != fmt.Sprint(r.count-1)
	if r.ownIDs && f.serial != "" && f.serial != f.property("objectid") && f.serial != f.property("fid") {
		f.set("id", f.serial)
	}
	return jsonShapes{r.document, f}.addGeometry(o, 0)
}

var (
	crsCode = regexp.MustCompile(`(?i)(CRS:?8[34]|WGS ?84|\d{4,6})h?$`)
	// These are in degrees, and within about two metres of WGS 84.
	nearWGS84 = strings.Fields("4326 4979 4269 4152 4759 6318 4617 4258 4937 4171 4619 4283 7844 4167 4674 4612 6668 4490 4148")
)

// checkCRS is given the name from the member that GeoJSON had before RFC 7946, or the SRID of WKT.
func checkCRS(name string) error {
	code := crsCode.FindStringSubmatch(clip(name))
	if name == "" || code != nil && (code[1][0] > '9' || slices.Contains(nearWGS84, code[1])) {
		return nil
	}
	return fmt.Errorf("its crs is %.80q, not WGS 84 degrees; convert it, as with ogr2ogr -t_srs EPSG:4326", name)
}
