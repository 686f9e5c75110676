package files

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const maxNesting = 8

// object is any GeoJSON object. Its members are decoded one at a time, so that an error can name its feature.
type object struct {
	Type                        string
	ID, Properties, Coordinates json.RawMessage
	Features, Geometries        []json.RawMessage
	Geometry                    json.RawMessage
	CRS                         json.RawMessage
}

type jsonReader struct {
	*document
	count  int  // of features
	ownIDs bool // the ids are not just the features' places, from 0
}

// readGeoJSON reads one object or several, one after another or in an array.
func (d *document) readGeoJSON(name string, data []byte) error {
	text, err := readWhole(name, asUTF8(bytes.NewReader(data)), maxDocumentBytes)
	if err != nil {
		return err
	}
	text = bytes.ReplaceAll(bytes.TrimRight(text, "\x1a"), []byte("\x1e"), []byte(" ")) // the separator of RFC 8142
	r, decoder := jsonReader{document: d}, json.NewDecoder(bytes.NewReader(text))
	for {
		var value json.RawMessage
		start := decoder.InputOffset()
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return syntaxError(name, text, int(start), err)
		} else if err := r.collect(value, 0); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
}

func syntaxError(name string, text []byte, start int, err error) error {
	var syntax *json.SyntaxError
	if errors.Is(err, io.ErrUnexpectedEOF) || !errors.As(json.Unmarshal(text[start:], new(json.RawMessage)), &syntax) {
		return fmt.Errorf("%s is cut short: its JSON does not end", name)
	}
	before := text[:min(start+int(syntax.Offset), len(text))]
	return fmt.Errorf("%s:%d:%d: not GeoJSON: %w", name, 1+bytes.Count(before, []byte("\n")), len(before)-bytes.LastIndexByte(before, '\n')-1, syntax)
}

func decodeObject(raw json.RawMessage, depth int) (o object, err error) {
	var mismatch *json.UnmarshalTypeError
	if depth > maxNesting {
		return o, fmt.Errorf("collections are nested more than %d deep", maxNesting)
	} else if err = json.Unmarshal(raw, &o); errors.As(err, &mismatch) {
		return o, fmt.Errorf("not GeoJSON: %s cannot be a JSON %s", cmp.Or(strings.ToLower(mismatch.Field), "a feature or a geometry"), mismatch.Value)
	}
	o.Type = strings.ToLower(o.Type)
	return o, cmp.Or(err, checkCRS(o.CRS))
}

func (r *jsonReader) collect(raw json.RawMessage, depth int) (err error) {
	var o object
	if raw[0] == '[' && depth == 0 {
		err = json.Unmarshal(raw, &o.Features)
	} else {
		o, err = decodeObject(raw, depth)
	}
	switch {
	case err != nil && depth > 0:
		return fmt.Errorf("feature %d: %w", r.count+1, err)
	case err != nil:
		return err
	case o.Type == "topology":
		return errors.New("this is TopoJSON; convert it to GeoJSON, as with topo2geo or ogr2ogr")
	case o.Type == "featurecollection" || o.Features != nil:
		for _, member := range o.Features {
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
	f.describe(&o)
	r.identify(&f, scalar(o.ID))
	if err := f.addGeometry(&o, 0); err != nil {
		return fmt.Errorf("%s: %w", f.where, err)
	}
	return r.add(f)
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
func checkCRS(raw json.RawMessage) error {
	var crs struct {
		Properties struct{ Name, Code, Href json.RawMessage }
	}
	_ = json.Unmarshal(raw, &crs) // it may be absent, or a bare name
	name := cmp.Or(scalar(crs.Properties.Name), scalar(crs.Properties.Code), scalar(crs.Properties.Href), scalar(raw))
	code := crsCode.FindStringSubmatch(name)
	if name == "" || code != nil && (code[1][0] > '9' || slices.Contains(nearWGS84, code[1])) {
		return nil
	}
	return fmt.Errorf("its crs is %.80q, not WGS 84 degrees; convert it, as with ogr2ogr -t_srs EPSG:4326", name)
}

func (f *feature) describe(o *object) {
	var all map[string]json.RawMessage
	_ = json.Unmarshal(o.Properties, &all) // some programs write [] for none
	f.properties = properties{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		f.properties.set(name, scalar(all[name]))
	}
	var nested struct{ Times json.RawMessage }
	_ = json.Unmarshal(all["coordinateProperties"], &nested) // few files have it
	for _, times := range []json.RawMessage{all["coordTimes"], nested.Times, all["times"]} {
		if f.times == nil {
			f.times = scalars(times, 2)
		}
	}
}

// scalar returns a JSON string or number as text, and anything else as "".
func scalar(raw json.RawMessage) (text string) {
	if len(raw) > 0 && (raw[0] == '-' || raw[0] >= '0' && raw[0] <= '9') {
		return string(raw)
	} else if len(raw) == 0 || raw[0] != '"' || json.Unmarshal(raw, &text) != nil {
		return ""
	}
	return text
}

// scalars flattens arrays that are nested up to a depth.
func scalars(raw json.RawMessage, depth int) (texts []string) {
	var items []json.RawMessage
	if len(raw) == 0 || json.Unmarshal(raw, &items) != nil {
		return nil
	}
	for _, item := range items {
		if item[0] == '[' && depth > 1 {
			texts = append(texts, scalars(item, depth-1)...)
		} else {
			texts = append(texts, scalar(item))
		}
	}
	return texts
}
