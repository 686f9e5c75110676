package files

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

// sequence is the points of a shape or a trip, whose rows may come in any order.
type sequence []step

type step struct {
	number float64
	at     fleet.Point
}

func (s sequence) line() []fleet.Point {
	slices.SortStableFunc(s, func(a, b step) int { return cmp.Compare(a.number, b.number) })
	line := make([]fleet.Point, len(s))
	for i := range s {
		line[i] = s[i].at
	}
	return line
}

type gtfsRoute struct {
	feature
	trips []string // while it has no shape
}

func newGTFSRoute(kind, id string) *gtfsRoute {
	return &gtfsRoute{feature: feature{where: fmt.Sprintf("%s %.130q", kind, id), properties: properties{"routeid": id}}}
}

func (f feed) readRoutes() error {
	shapes, err := f.readShapes()
	if err != nil {
		return err
	}
	routes, err := f.readTrips(shapes)
	if err == nil {
		err = f.joinStops(routes)
	}
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(routes, func(r *gtfsRoute) bool { return len(r.lines) > 0 }) {
		if len(shapes) == 0 {
			return fmt.Errorf("%s has no lines: a GTFS feed needs shapes.txt, or else trips.txt, stop_times.txt and stops.txt", f.name)
		}
		routes = nil
		for _, id := range slices.Sorted(maps.Keys(shapes)) {
			route := newGTFSRoute("shape", id)
			route.addLine(shapes[id])
			f.note("taken as a route, since no row of trips.txt joins a shape to one", route.where)
			routes = append(routes, route)
		}
	}
	for _, route := range routes {
		if err := f.add(route.feature); err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
	}
	return nil
}

func (f feed) readShapes() (map[string][]fleet.Point, error) {
	shapes := map[string]sequence{}
	err := f.eachRow("shapes.txt", []string{"shape_id", "shape_pt_lat", "shape_pt_lon", "shape_pt_sequence"}, 4, func(cells []string) error {
		at, err := parsePoint(cells[1], cells[2])
		number, notNumber := table.Decimal(cells[3])
		if id := table.ID(cells[0]); at != (fleet.Point{}) {
			shapes[id] = append(shapes[id], step{number, at})
		}
		return cmp.Or(err, notNumber)
	})
	lines := map[string][]fleet.Point{}
	for id, shape := range shapes {
		lines[id] = shape.line()
	}
	return lines, err
}

func (f feed) readTrips(shapes map[string][]fleet.Point) (routes []*gtfsRoute, err error) {
	byID, joined := map[string]*gtfsRoute{}, map[[2]string]bool{}
	err = f.eachRow("trips.txt", []string{"route_id", "shape_id", "trip_id"}, 1, func(cells []string) error {
		id, shape := tidy(cells[0]), table.ID(cells[1])
		route := byID[id]
		if route == nil {
			route = newGTFSRoute("route", id)
			byID[id], routes = route, append(routes, route)
		}
		switch pair := [2]string{id, shape}; {
		case joined[pair]:
		case shapes[shape] != nil:
			route.addLine(shapes[shape])
			joined[pair], route.trips = true, nil
		case route.lines == nil:
			route.trips = append(route.trips, table.ID(cells[2]))
		}
		return nil
	})
	return routes, err
}

// joinStops gives the routes that have no shape a straight line between each two stops that a trip calls at in turn.
func (f feed) joinStops(routes []*gtfsRoute) error {
	calls := map[string]sequence{}
	for _, route := range routes {
		for _, trip := range route.trips {
			calls[trip] = nil
		}
	}
	if len(calls) == 0 {
		return nil
	} else if err := f.readCalls(calls); err != nil {
		return err
	}
	for _, route := range routes {
		var lines [][]fleet.Point
		for _, trip := range route.trips {
			lines = append(lines, calls[trip].line())
			delete(calls, trip)
		}
		if lines = withoutRepeats(lines); len(lines) > 0 {
			route.lines = lines
			f.note("drawn straight from stop to stop, having no shape, so a wide corridor is needed", route.where)
		}
	}
	return nil
}

func (f feed) readCalls(calls map[string]sequence) error {
	stops := map[string]fleet.Point{}
	if err := f.eachStop(func(id string, at fleet.Point) error { stops[id] = at; return nil }); err != nil {
		return err
	}
	return f.eachRow("stop_times.txt", []string{"trip_id", "stop_id", "stop_sequence"}, 3, func(cells []string) error {
		trip := table.ID(cells[0])
		earlier, wanted := calls[trip]
		at, known := stops[tidy(cells[1])]
		number, err := table.Decimal(cells[2])
		if wanted && known {
			calls[trip] = append(earlier, step{number, at})
		}
		return err
	})
}
