package files_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

const (
	line   = `{"type":"LineString","coordinates":[[1,2,99],[3,4]]}`
	square = `{"type":"Polygon","coordinates":[[[0,0],[1,0],[1,1],[0,0]]]}`
	point  = `{"type":"Point","coordinates":[1,2]}`

	aLine   = "[[{2 1} {4 3}]]"
	aSquare = "[[[{0 0} {0 1} {1 1} {0 0}]]]"
)

func feature(members, geometry string) string {
	return `{"type":"Feature",` + members + `,"geometry":` + geometry + `}`
}

func with(properties, geometry string) string {
	return feature(`"properties":{`+properties+`}`, geometry)
}

func collection(features ...string) string {
	return `{"type":"FeatureCollection","features":[` + strings.Join(features, ",") + `]}`
}

func placemark(content string) string {
	return `<kml><Document><name>all</name><Folder><Placemark>` + content + `</Placemark></Folder></Document></kml>`
}

func kmlLine(coordinates string) string {
	return placemark("<LineString><coordinates>" + coordinates + "</coordinates></LineString>")
}

// zipped takes each file's name, and then its content.
func zipped(namesAndContents ...string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for i := 0; i < len(namesAndContents); i += 2 {
		file, _ := archive.Create(namesAndContents[i])
		_, _ = io.WriteString(file, namesAndContents[i+1])
	}
	archive.Close()
	return out.String()
}

func gzipped(text string) string {
	var out bytes.Buffer
	packer := gzip.NewWriter(&out)
	_, _ = io.WriteString(packer, text)
	packer.Close()
	return out.String()
}

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

// outcome joins results, notes and an error with bars. The file is called f, and is left out of notes.
func outcome(results []string, report files.Report, err error) string {
	if err != nil {
		return strings.Join(append(results, err.Error()), "|")
	}
	return strings.ReplaceAll(strings.Join(append(results, report.Notes...), "|"), "|f: ", "|")
}

func routes(text string) string {
	read, report, err := files.ReadRoutes(files.FromBytes("f", []byte(text)), fleet.RouteRule{Corridor: 100, Confirm: 1})
	var got []string
	for _, route := range read {
		got = append(got, fmt.Sprint(route.ID, " ", route.Rule.Lines))
	}
	return outcome(got, report, err)
}

func zones(text string) string {
	read, report, err := files.ReadZones(files.FromBytes("f", []byte(text)), fleet.ZoneRule{})
	var got []string
	for _, zone := range read {
		if zone.Rule.Polygons == nil {
			got = append(got, fmt.Sprint(zone.ID, " ", zone.Rule.Centre, zone.Rule.Radius))
		} else {
			got = append(got, fmt.Sprint(zone.ID, " ", zone.Rule.Polygons))
		}
	}
	return outcome(got, report, err)
}

// cases are files, and what is wanted of each. A want that ends in "..." is only the start.
type cases map[string]string

func (c cases) check(t *testing.T, read func(string) string) {
	t.Helper()
	for text, want := range c {
		got := read(text)
		if start, cut := strings.CutSuffix(want, "..."); got != want && (!cut || !strings.HasPrefix(got, start)) {
			t.Errorf("%.400q:\ngot  %.600s\nwant %s", text, got, want)
		}
	}
}
