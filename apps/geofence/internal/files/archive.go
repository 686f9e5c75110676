package files

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
)

const maxZipEntries = 100_000

// expansionLimit returns how much may be unpacked from a compressed file. Real ones grow about tenfold.
func expansionLimit(packedBytes int) int64 { return max(16<<20, 100*int64(packedBytes)) }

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
	// The reader makes a large record of each entry in the zip's directory, however many the zip says that there are.
	if bytes.Count(data, []byte("PK\x01\x02")) > maxZipEntries {
		return fmt.Errorf("%s is over the limit of %d files", d.name, maxZipEntries)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // nothing is written to disk
		return fmt.Errorf("%s is a damaged zip file: %w", d.name, err)
	}
	var members []member
	limit := expansionLimit(len(data))
	left := uint64(limit)
	for _, file := range archive.File {
		members = append(members, member{strings.ReplaceAll(file.Name, `\`, "/"), func() (io.ReadCloser, error) {
			if file.UncompressedSize64 > left { // the reader holds the file to this size
				return nil, tooLarge("unpacked, the zip", limit)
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
			if strings.HasPrefix(m.path, "xl/") || m.path == "content.xml" {
				advice = "it is a workbook; save it as CSV"
			}
		case ".kml", ".gpx", ".geojson", ".json":
			name := d.name + "/" + tidy(m.path)
			file, err := m.open()
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			data, err := readWhole(name, file, left)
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
