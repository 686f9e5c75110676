package files

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/parts"
)

const (
	maxFeatures = 2_000_000
	maxPoints   = 50_000_000
)

// document is what a file holds, whatever its format.
type document struct {
	name        string
	want        subject
	features    []feature
	points      int
	maxUnpacked int64 // bytes of what must be read whole
	matcher     *parts.Matcher
	notes       parts.Notes
	allowance

	hasWKT, isTraccars bool
}

// feature is a GeoJSON Feature, a KML Placemark, or their like.
type feature struct {
	where  string // such as "feature 3" or "line 12"
	id     string // that its format gives it
	serial string // an id that a program made up, which is the last choice
	alias  string // a GTFS route's short name
	owner  string // what a JSON record is listed under, which may be its vehicle
	properties
	row parts.Row // of the properties, once they have all been read

	lines    [][]fleet.Point
	polygons [][][]fleet.Point
	points   []fleet.Point
	straight bool     // the edges are so in degrees
	radius   float64  // of a circle in WKT
	series   []series // read only for positions

	linePoints, polygonPoints int      // read so far
	stated                    Settings // by its properties
}

// series is a property with a value for each point of a feature's lines, end to end.
type series struct {
	name   string
	values []string
}

// extend adds values to a series, from some point on. Any points before that have none.
func (d *document) extend(f *feature, name string, from int, values []string) error {
	const maxSeries = 100
	i := slices.IndexFunc(f.series, func(s series) bool { return s.name == name })
	if d.want != forPositions || i < 0 && len(f.series) == maxSeries {
		return nil
	} else if i < 0 {
		i, f.series = len(f.series), append(f.series, series{name: name})
	}
	gap := make([]string, from-len(f.series[i].values))
	f.series[i].values = append(append(f.series[i].values, gap...), values...)
	return d.spend(textCost * len(gap))
}

// subject is what is wanted of a file. Of a GTFS feed, the rest is not read.
type subject int

const (
	forRoutes subject = iota
	forZones
	forPositions
)

var schemas = [...]*parts.Schema{forRoutes: RouteSchema, forZones: ZoneSchema, forPositions: featureSchema}

func (s Source) newDocument(want subject) (d *document, err error) {
	d = &document{name: s.name, want: want, maxUnpacked: s.maxUnpacked, allowance: allowance{limit: s.allowance}}
	d.matcher, err = schemas[want].NewMatcher(s.Choices)
	return d, err
}

func (s Source) read(want subject) (*document, error) {
	d, err := s.newDocument(want)
	if err == nil {
		err = d.readSource(s)
	}
	if err != nil {
		return nil, err
	} else if err := d.matcher.CheckChoices(); err != nil {
		return nil, fmt.Errorf("%s: %w", d.name, err)
	}
	return d, nil
}

func (d *document) report() Report {
	return Report{d.matcher.Understood(nil), d.notes.Sentences(d.name)}
}

func (d *document) readSource(s Source) error {
	if s.folder {
		return d.readFolder(os.DirFS(s.name))
	}
	data, err := s.unpacked()
	if err != nil {
		return err
	}
	d.isTraccars = wktCircle.Match(data)
	switch kind := sniff(data); {
	case kind == zipped:
		return d.readZip(data)
	case kind == workbook, kind == plainText && !isGTFSShapes(data):
		return d.readSheet(data)
	}
	return d.readText(s.name, data)
}

func (d *document) readText(name string, data []byte) error {
	switch sniff(data) {
	case jsonText:
		return d.readGeoJSON(name, data)
	case gpxText:
		return d.readGPX(name, data)
	case kmlText:
		return d.readKML(name, data)
	case blank:
		return fmt.Errorf("%s is empty", name)
	case nmeaText, realtimeFeed:
		return fmt.Errorf("%s is an NMEA log or a GTFS-realtime feed: it has positions, and no lines or areas", name)
	}
	if isGTFSShapes(data) {
		return fmt.Errorf("%s is one file of a GTFS feed; give its folder or zip", name)
	}
	return fmt.Errorf("%s has no lines or areas: it is not GeoJSON, GPX, KML, KMZ, GTFS, CSV or .xlsx", name)
}

func isGTFSShapes(data []byte) bool {
	return bytes.Contains(data[:min(len(data), sniffBytes)], []byte("shape_pt_lat"))
}

// add keeps a feature whose shapes have been paid for.
func (d *document) add(f feature) error {
	if !f.isEmpty() || d.want == forPositions {
		if err := d.spendOnFeature(&f); err != nil {
			return err
		}
	}
	return d.addPaid(f)
}

func (f *feature) isEmpty() bool { return len(f.lines)+len(f.polygons)+len(f.points) == 0 }

// addPaid keeps a feature that has been paid for in full. A position may be in its properties alone.
func (d *document) addPaid(f feature) (err error) {
	d.points += len(f.points) + f.linePoints + fleet.ZoneRule{Polygons: f.polygons}.Points()
	switch {
	case f.isEmpty() && d.want != forPositions:
		d.note("passed over, being empty", f.where)
	case len(d.features) == maxFeatures || d.points > maxPoints:
		return fmt.Errorf("the file is over the limit of %d features or %d points", maxFeatures, maxPoints)
	default:
		if d.want != forPositions {
			f.row, err = d.matcher.LayOut(f.Record)
		}
		d.features = append(d.features, f)
	}
	return err
}

func (d *document) note(what, where string) { d.notes.Add(what, where) }

func (d *document) hasPolygons() bool {
	return slices.ContainsFunc(d.features, func(f feature) bool { return len(f.polygons) > 0 })
}

// lacks returns the error for a file that has none of what was wanted.
func (d *document) lacks(what, advice string) error {
	var lines, polygons, points int
	for _, f := range d.features {
		polygons, points = polygons+len(f.polygons), points+len(f.points)
		for _, line := range f.lines {
			if len(line) == 1 {
				points++
			} else {
				lines++
			}
		}
	}
	has := slices.DeleteFunc([]string{Count(lines, "line"), Count(polygons, "area"), Count(points, "point")},
		func(count string) bool { return strings.HasPrefix(count, "0") })
	if len(has) > 0 {
		what += ", only " + strings.Join(has, " and ")
	}
	if d.notes.Has(networkLinks) {
		advice = "it links to other files, which are not fetched"
	}
	return fmt.Errorf("%s has no %s; %s", d.name, what, advice)
}

// Count returns a number with its noun, such as "1 line" or "2 lines".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
