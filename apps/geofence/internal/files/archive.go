package files

import (
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/apps/internal/content"
)

// member is a file in a zip or a folder.
type member struct {
	path string // with slashes
	open func() (io.ReadCloser, error)
}

func (m member) base() string { return strings.ToLower(path.Base(m.path)) }

// isLitter reports whether a file is one that macOS adds.
func (m member) isLitter() bool {
	return strings.HasPrefix(m.base(), "._") || strings.HasPrefix(m.path, "__MACOSX/")
}

func (d *document) readFolder(folder fs.FS) error {
	var members []member
	for _, pattern := range []string{"*", "*/*"} {
		paths, _ := fs.Glob(folder, pattern) // the patterns are sound
		for _, name := range paths {
			members = append(members, member{name, func() (io.ReadCloser, error) { return folder.Open(name) }})
		}
		if slices.ContainsFunc(members, isGTFS) {
			return d.readGTFS(members)
		}
	}
	return fmt.Errorf("%s is a folder, but not of GTFS: it has no shapes.txt, trips.txt or stops.txt", d.name)
}

func (d *document) readZip(data []byte) error {
	archive, err := content.OpenZip(d.name, data)
	if err != nil {
		return err
	}
	var members []member
	limit := content.ExpansionLimit(len(data))
	left := uint64(limit)
	for _, file := range archive.File {
		members = append(members, member{strings.ReplaceAll(file.Name, `\`, "/"), func() (io.ReadCloser, error) {
			if file.UncompressedSize64 > left { // the reader holds the file to this size
				return nil, content.TooLarge("unpacked, the zip", limit)
			}
			left -= file.UncompressedSize64
			return file.Open()
		}})
	}
	if members = slices.DeleteFunc(members, member.isLitter); slices.ContainsFunc(members, isGTFS) {
		return d.readGTFS(members)
	}
	return d.readMembers(members)
}

// readMembers reads a KMZ, or any other zip of the formats that are text.
func (d *document) readMembers(members []member) error {
	left := d.maxUnpacked
	advice := "it has no KML, GPX, GeoJSON or GTFS in it"
	for _, m := range members {
		switch path.Ext(m.base()) {
		case ".shp":
			advice = "it holds a shapefile; convert that to GeoJSON, as with ogr2ogr -t_srs EPSG:4326"
		case ".csv", ".nmea":
			advice = "unzip it first"
		case ".xml":
			if m.path == "content.xml" {
				advice = "it is a workbook of another kind than .xlsx; save it as .xlsx or CSV"
			}
		case ".kml", ".gpx", ".geojson", ".json":
			name := d.name + "/" + tidy(m.path)
			file, err := m.open()
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			data, err := content.ReadAll(name, file, left)
			if file.Close(); err != nil {
				return err
			} else if err := d.readText(name, data); err != nil {
				return err
			}
			left -= int64(len(data))
		}
	}
	if left == d.maxUnpacked {
		return fmt.Errorf("%s cannot be read: %s", d.name, advice)
	}
	return nil
}
