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
	trips     []string // while it has no shape
	shapeless int      // how many of its trips have none
}

func newGTFSRoute(kind, id string) *gtfsRoute {
	return &gtfsRoute{feature: feature{where: fmt.Sprintf("%s %.130q", kind, id), id: tidy(id)}}
}

func (f feed) readRoutes() error {
	shapes, err := f.readShapes()
	if err != nil {
		return err
	}
	routes, err := f.readTrips(shapes)
	if err == nil {
		err = cmp.Or(f.joinStops(routes), f.readShortNames())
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
			if err := f.spendOnFeature(&route.feature); err != nil {
				return fmt.Errorf("%s: %s: %w", f.name, route.where, err)
			}
		}
	}
	for _, route := range routes {
		if route.shapeless > 0 && route.trips == nil {
			f.note("some trips have no shape, so a vehicle on one may seem to leave its route", fmt.Sprintf("%s (%s)", route.where, Count(route.shapeless, "trip")))
		}
		if err := f.addPaid(route.feature); err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
	}
	return nil
}

func (f feed) readShapes() (map[string][]fleet.Point, error) {
	shapes := map[string]sequence{}
	err := f.eachRow("shapes.txt", []string{"shape_id", "shape_pt_lat", "shape_pt_lon", "shape_pt_sequence"}, 4, func(cells []string) error {
		at, err := parsePoint(cells[1], cells[2])
		number, notNumber := table.Number(cells[3], func() byte { return table.MarkIn(cells[1], cells[2]) })
		if err != nil || notNumber != nil || at == (fleet.Point{}) {
			return cmp.Or(err, notNumber)
		}
		id := keyOf(cells[0])
		cost := stepCost
		if shapes[id] == nil {
			cost += 2*entryCost + len(id)
		}
		shapes[id] = append(shapes[id], step{number, at})
		return f.spend(cost)
	})
	if err != nil {
		return nil, err
	}
	lines := map[string][]fleet.Point{}
	for id, shape := range shapes {
		lines[id] = shape.line()
	}
	return lines, nil
}

func (f feed) readTrips(shapes map[string][]fleet.Point) (routes []*gtfsRoute, err error) {
	joined := map[[2]string]bool{}
	err = f.eachRow("trips.txt", []string{"route_id", "shape_id", "trip_id"}, 1, func(cells []string) error {
		id, shape := tidy(cells[0]), keyOf(cells[1])
		route := f.routes[id]
		if route == nil {
			route = newGTFSRoute("route", id)
			f.routes[id], routes = route, append(routes, route)
			if err := f.spendOnFeature(&route.feature); err != nil {
				return err
			}
		}
		if shapes[shape] == nil {
			route.shapeless++
		}
		switch pair := [2]string{id, shape}; {
		case joined[pair]:
		case shapes[shape] != nil:
			route.addLine(shapes[shape])
			joined[pair], route.trips = true, nil
			return f.spend(entryCost + lineCost + len(id) + len(shape))
		case route.lines == nil:
			trip := keyOf(cells[2])
			route.trips = append(route.trips, trip)
			return f.spend(textCost + entryCost + lineCost + len(trip))
		}
		return nil
	})
	return routes, err
}

func (f feed) readShortNames() error {
	return f.eachRow("routes.txt", []string{"route_id", "route_short_name"}, 1, func(cells []string) error {
		if route := f.routes[tidy(cells[0])]; route != nil {
			route.alias = tidy(cells[1])
		}
		return nil
	})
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
			route.lines, route.linePoints = lines, fleet.RouteRule{Lines: lines}.Points()
			f.note("drawn straight from stop to stop, having no shape, so a wide corridor is needed", route.where)
		}
	}
	return nil
}

func (f feed) readCalls(calls map[string]sequence) error {
	stops := map[string]fleet.Point{}
	err := f.eachStop(func(id string, at fleet.Point) error {
		stops[id] = at
		return f.spend(entryCost + len(id))
	})
	if err != nil {
		return err
	}
	return f.eachRow("stop_times.txt", []string{"trip_id", "stop_id", "stop_sequence"}, 3, func(cells []string) error {
		trip := keyOf(cells[0])
		earlier, wanted := calls[trip]
		at, known := stops[tidy(cells[1])]
		number, err := table.Number(cells[2], func() byte { return 0 })
		if err != nil || !wanted || !known {
			return err
		}
		calls[trip] = append(earlier, step{number, at})
		return f.spend(stepCost)
	})
}
