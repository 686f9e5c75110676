package files

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/table"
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
	notes
	allowance
}

// feature is a GeoJSON Feature, a KML Placemark, or their like.
type feature struct {
	where      string // such as "feature 3" or "line 12"
	properties properties
	lines      [][]fleet.Point
	polygons   [][][]fleet.Point
	points     []fleet.Point
	times      []string // of the lines' points, end to end; read only for positions

	polygonPoints int      // read so far
	stated        Settings // by its properties
}

// subject is what is wanted of a file. Of a GTFS feed, the rest is not read.
type subject int

const (
	forRoutes subject = iota
	forZones
	forPositions
)

func (s Source) read(want subject) (*document, error) {
	d := &document{name: s.name, want: want, maxUnpacked: s.maxUnpacked, allowance: allowance{limit: s.allowance}}
	if s.folder {
		return d, d.readFolder(os.DirFS(s.name))
	}
	data, err := s.unpacked()
	if err != nil {
		return d, err
	}
	switch kind := sniff(data); {
	case kind == zipped:
		return d, d.readZip(data)
	case kind == plainText && !isGTFSShapes(data):
		return d, d.readSheet(data)
	}
	return d, d.readText(s.name, data)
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
	case workbook:
		return fmt.Errorf("%s %w", name, table.ErrWorkbook)
	case nmeaText:
		return fmt.Errorf("%s is an NMEA log: it has positions, and no lines or areas", name)
	}
	if isGTFSShapes(data) {
		return fmt.Errorf("%s is one file of a GTFS feed; give its folder or zip", name)
	}
	return fmt.Errorf("%s has no lines or areas: it is not GeoJSON, GPX, KML, KMZ, GTFS or CSV", name)
}

func isGTFSShapes(data []byte) bool {
	return bytes.Contains(data[:min(len(data), sniffBytes)], []byte("shape_pt_lat"))
}

// add keeps a feature whose shapes have been paid for.
func (d *document) add(f feature) error {
	if len(f.lines)+len(f.polygons)+len(f.points) > 0 {
		if err := d.spendOnFeature(&f); err != nil {
			return err
		}
	}
	return d.addPaid(f)
}

// addPaid keeps a feature that has been paid for in full.
func (d *document) addPaid(f feature) error {
	d.points += len(f.points) + fleet.RouteRule{Lines: f.lines}.Points() + fleet.ZoneRule{Polygons: f.polygons}.Points()
	switch {
	case len(f.lines)+len(f.polygons)+len(f.points) == 0:
		d.note("passed over, being empty", f.where)
	case len(d.features) == maxFeatures || d.points > maxPoints:
		return fmt.Errorf("the file is over the limit of %d features or %d points", maxFeatures, maxPoints)
	default:
		d.features = append(d.features, f)
	}
	return nil
}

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
	if d.has(networkLinks) {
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
