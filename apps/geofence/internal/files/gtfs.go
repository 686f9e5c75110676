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
	files  map[string]member
	routes map[string]*gtfsRoute // by their ids
}

func isGTFS(m member) bool {
	return slices.Contains([]string{"shapes.txt", "trips.txt", "stops.txt", "stop_times.txt"}, m.base())
}

func (d *document) readGTFS(members []member) error {
	f, folder := feed{d, map[string]member{}, map[string]*gtfsRoute{}}, ""
	for _, m := range members {
		if !isGTFS(m) && m.base() != "routes.txt" {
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
		return d.add(feature{where: fmt.Sprintf("stop %q", id), id: id, points: []fleet.Point{at}})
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
	places := make([]int, len(names))
	rows, err := table.NewReader(name, source, "", func(row []string) ([]string, error) {
		for i, name := range names {
			places[i] = slices.IndexFunc(row, func(cell string) bool { return table.Fold(cell) == table.Fold(name) })
			if places[i] < 0 && i < required {
				return nil, &table.Lack{Count: required - i, Message: "the heading row needs a column named " + name}
			}
		}
		return slices.Clone(row), nil
	})
	if errors.Is(err, table.ErrEmpty) {
		return nil
	} else if err != nil {
		return err
	}
	defer rows.Close()
	rows.Needs = slices.Max(places) + 1
	for count, cells := 0, make([]string, len(names)); count < maxGTFSRows; count++ {
		row, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for i, place := range places {
			if place >= 0 {
				cells[i] = strings.TrimSpace(row[place])
			}
		}
		if err := take(cells); err != nil {
			return rows.At(err)
		}
	}
	return fmt.Errorf("%s is over the limit of %d rows", name, maxGTFSRows)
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
