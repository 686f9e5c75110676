package files

import (
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

const maxGTFSRows = 50_000_000 // of a file

// feed is a GTFS feed.
type feed struct {
	*document
	files map[string]member
}

func isGTFS(m member) bool {
	return slices.Contains([]string{"shapes.txt", "trips.txt", "stops.txt", "stop_times.txt"}, m.base())
}

func (d *document) readGTFS(members []member) error {
	f, folder := feed{d, map[string]member{}}, ""
	for _, m := range members {
		if !isGTFS(m) {
			continue
		} else if folder != "" && folder != path.Dir(m.path) {
			return fmt.Errorf("%s has GTFS feeds in both %q and %q; give one", d.name, folder, path.Dir(m.path))
		}
		f.files[m.base()], folder = m, path.Dir(m.path)
	}
	switch {
	case d.want == forPositions:
		return fmt.Errorf("%s is a GTFS feed: it has routes and stops, and no positions", d.name)
	case d.want == forRoutes:
		return f.readRoutes()
	case !f.holds("stops.txt"):
		return fmt.Errorf("%s has no areas: of a GTFS feed the stops can be zones, and it has no stops.txt", d.name)
	}
	return f.eachStop(func(id string, at fleet.Point) error {
		return d.add(feature{where: fmt.Sprintf("stop %q", id), properties: properties{"stopid": id}, points: []fleet.Point{at}})
	})
}

// keyOf returns an id that, unlike its cell, does not keep the whole of its row in memory.
func keyOf(cell string) string { return strings.Clone(clip(table.ID(cell))) }

func (f feed) holds(file string) bool { return f.files[file].open != nil }

// eachRow gives take some columns of a file, if the feed has it. Those after the first few may be absent.
func (f feed) eachRow(file string, names []string, required int, take func(cells []string) error) error {
	if !f.holds(file) {
		return nil
	}
	name := path.Join(f.name, tidy(f.files[file].path))
	source, err := f.files[file].open()
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	defer source.Close()
	var columns []table.Column
	for i, name := range names {
		columns = append(columns, table.Column{Names: []string{name}, Optional: i >= required})
	}
	rows, err := table.NewReader(name, source, columns)
	for count := 0; err == nil; count++ {
		var cells []string
		if cells, err = rows.Next(); err != nil {
			break
		} else if count == maxGTFSRows {
			return fmt.Errorf("%s is over the limit of %d rows", name, maxGTFSRows)
		} else if err := take(cells); err != nil {
			return &table.RowError{File: name, Line: rows.Line(), Err: err}
		}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, table.ErrEmpty) {
		return nil
	}
	return err
}

// eachStop leaves out entrances and the other parts of a station.
func (f feed) eachStop(take func(id string, at fleet.Point) error) error {
	return f.eachRow("stops.txt", []string{"stop_id", "stop_lat", "stop_lon", "location_type"}, 3, func(cells []string) error {
		if !slices.Contains([]string{"", "0", "1"}, table.ID(cells[3])) {
			return nil
		}
		at, err := parsePoint(cells[1], cells[2])
		if errors.Is(err, errNoPosition) || err == nil && at == (fleet.Point{}) {
			f.note("passed over, having no position", fmt.Sprintf("stop %.100q", cells[0]))
			return nil
		} else if err != nil {
			return err
		}
		return take(tidy(cells[0]), at)
	})
}
