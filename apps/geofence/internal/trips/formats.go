// Package trips presents a period of a track: as a file, or summed up in a report.
package trips

import (
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/track"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

// Format is a kind of file. A file is its head, then its fixes with the separator between them, and then its foot.
type Format struct {
	Suffix, MediaType string

	head      func(vehicle string) string
	fix       func(vehicle string, fix *api.Fix) string
	separator string
	foot      string
}

// Formats are all that there are. The first is the API's own.
var Formats = []Format{
	{
		Suffix: "", MediaType: "application/json", separator: ",", foot: "\n]}\n",
		head: func(string) string { return `{"fixes":[` },
		fix:  func(_ string, fix *api.Fix) string { return "\n" + asJSON(fix) },
	},
	{
		Suffix: ".geojson", MediaType: "application/geo+json", separator: ",", foot: "\n]}\n", fix: feature,
		head: func(string) string { return `{"type":"FeatureCollection","features":[` },
	},
	{
		Suffix: ".csv", MediaType: "text/csv; charset=utf-8", fix: row,
		head: func(string) string { return "vehicle,time,lat,lon,speed_kmh,accuracy_m,late\n" },
	},
	{Suffix: ".gpx", MediaType: "application/gpx+xml", head: gpxHead, fix: trackPoint, foot: "</trkseg></trk>\n</gpx>\n"},
}

// Writer writes one file.
type Writer struct {
	format  *Format
	vehicle string
	to      io.Writer
	count   int
}

// Begin writes the head of a file.
func (f *Format) Begin(to io.Writer, vehicle string) (*Writer, error) {
	_, err := io.WriteString(to, f.head(vehicle))
	return &Writer{format: f, vehicle: vehicle, to: to}, err
}

// Add writes the next points.
func (w *Writer) Add(points []track.Point) error {
	var text strings.Builder
	for i := range points {
		if w.count > 0 {
			text.WriteString(w.format.separator)
		}
		w.count++
		text.WriteString(w.format.fix(w.vehicle, fixOf(&points[i])))
	}
	_, err := io.WriteString(w.to, text.String())
	return err
}

// End writes the foot of the file.
func (w *Writer) End() error {
	_, err := io.WriteString(w.to, w.format.foot)
	return err
}

func fixOf(p *track.Point) *api.Fix {
	position := track.Position(p)
	fix := &api.Fix{Time: track.Time(p), Lat: position.Lat, Lon: position.Lon, Accuracy: float64(p.Accuracy) / 100, Late: p.Late}
	if speed, given := p.Speed.Get(); given {
		fix.Speed = new(float64(speed) / 100)
	}
	return fix
}

func asJSON[T *api.Fix | string](value T) string {
	text, _ := json.Marshal(value) // a point's numbers are finite
	return string(text)
}

func decimal(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

// wrapped returns a longitude from -180 to 180, as GPX and GeoJSON require.
func wrapped(lon float64) string {
	switch {
	case lon >= 180:
		return strconv.FormatFloat(lon-360, 'f', 7, 64)
	case lon < -180:
		return strconv.FormatFloat(lon+360, 'f', 7, 64)
	}
	return decimal(lon)
}

// feature is a Point, since a LineString has no standard place for times.
func feature(vehicle string, fix *api.Fix) string {
	return fmt.Sprintf("\n"+`{"type":"Feature","geometry":{"type":"Point","coordinates":[%s,%s]},"properties":{"vehicle":%s,%s}`,
		wrapped(fix.Lon), decimal(fix.Lat), asJSON(vehicle), strings.TrimPrefix(asJSON(fix), "{"))
}

func row(vehicle string, fix *api.Fix) string {
	var speed, accuracy string
	if fix.Speed != nil {
		speed = decimal(*fix.Speed)
	}
	if fix.Accuracy > 0 {
		accuracy = decimal(fix.Accuracy)
	}
	var line strings.Builder
	cells := []string{table.Text(vehicle), fix.Time.Format(time.RFC3339Nano), decimal(fix.Lat), decimal(fix.Lon), speed, accuracy, strconv.FormatBool(fix.Late)}
	_ = csv.NewWriter(&line).WriteAll([][]string{cells}) // a Builder cannot fail
	return line.String()
}

func gpxHead(vehicle string) string {
	var name strings.Builder
	_ = xml.EscapeText(&name, []byte(vehicle)) // a Builder cannot fail
	return xml.Header + `<gpx version="1.1" creator="geofence" xmlns="http://www.topografix.com/GPX/1/1"` +
		` xmlns:gpxtpx="http://www.garmin.com/xmlschemas/TrackPointExtension/v2">` + "\n<trk><name>" + name.String() + "</name><trkseg>\n"
}

// trackPoint gives the speed in metres a second, in Garmin's extension, since GPX 1.1 has no field for it.
func trackPoint(_ string, fix *api.Fix) string {
	var speed string
	if fix.Speed != nil {
		speed = fmt.Sprintf("<extensions><gpxtpx:TrackPointExtension><gpxtpx:speed>%.3f</gpxtpx:speed></gpxtpx:TrackPointExtension></extensions>", *fix.Speed/3.6)
	}
	return fmt.Sprintf(`<trkpt lat="%s" lon="%s"><time>%s</time>%s</trkpt>`+"\n", decimal(fix.Lat), wrapped(fix.Lon), fix.Time.Format(time.RFC3339Nano), speed)
}
