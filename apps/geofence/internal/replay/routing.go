package replay

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/progress"
)

const maxExamples = 5

// routing settles which vehicles follow which routes.
type routing struct {
	routes []files.Route
	// names is by a record's route: none, each of the routes, and then one that is not among them.
	names   []fleet.PlaceID
	numbers map[string]uint32

	matched, unmatched int      // rows that name a route
	strangers          []string // a few of the names that match none
	everyones          fleet.PlaceID
}

func newRouting(routes []files.Route) *routing {
	r := &routing{routes: routes, names: make([]fleet.PlaceID, len(routes)+2), numbers: map[string]uint32{}}
	for i, route := range routes {
		r.numbers[loosely(route.ID.String())] = uint32(i + 1)
	}
	for i, route := range routes {
		r.names[i+1], r.numbers[route.ID.String()] = route.ID, uint32(i+1)
	}
	return r
}

// loosely drops letter case, and the leading zeros that a spreadsheet would.
func loosely(name string) string { return strings.ToLower(strings.TrimLeft(name, "0")) }

// number returns what stands in a record for the route that a row names.
func (r *routing) number(id fleet.PlaceID) uint32 {
	if id.IsZero() || len(r.routes) == 0 {
		return 0
	}
	name := id.String()
	number, known := r.numbers[name]
	if !known {
		number, known = r.numbers[loosely(name)]
	}
	if known {
		r.matched++
		return number
	}
	if r.unmatched++; len(r.strangers) < maxExamples && !slices.Contains(r.strangers, name) {
		r.strangers, r.names[len(r.names)-1] = append(r.strangers, name), id
	}
	return uint32(len(r.names) - 1)
}

// settle decides, once every row has been seen, and says what it has decided if that is not plain.
func (r *routing) settle(routesFile, positionsFile string) (notes []string, err error) {
	switch {
	case len(r.routes) == 0:
		return nil, nil
	case len(r.routes) == 1 && r.matched > 0 && r.unmatched > 0:
		r.everyones = r.routes[0].ID
		return []string{fmt.Sprintf("every vehicle follows %q, the only route in %s, except while its rows name another, such as %q (rows: %s)",
			r.everyones, routesFile, r.strangers, progress.Grouped(r.unmatched))}, nil
	case len(r.routes) == 1:
		r.everyones = r.routes[0].ID
		note := fmt.Sprintf("every vehicle follows %q, the only route in %s", r.everyones, routesFile)
		if clear(r.names); r.unmatched > 0 {
			note += fmt.Sprintf("; no row names it, so the routes that rows do name, such as %q, are disregarded", r.strangers)
		}
		return []string{note}, nil
	case r.matched == 0 && r.unmatched == 0:
		return r.join(routesFile, positionsFile)
	case r.matched == 0:
		return nil, fmt.Errorf("no row of %s names a route of %s: the rows have %q, and the first route is %q", positionsFile, routesFile, r.strangers, r.routes[0].ID)
	case r.unmatched > 0:
		return []string{fmt.Sprintf("%s lacks some of the routes that rows name, such as %q; a vehicle follows no route while on those (rows: %s)",
			routesFile, r.strangers, progress.Grouped(r.unmatched))}, nil
	}
	return nil, nil
}

// join makes one route of several, such as the legs of a journey, when nothing says who follows which.
func (r *routing) join(routesFile, positionsFile string) (notes []string, err error) {
	var whole fleet.RouteRule
	for _, route := range r.routes {
		whole.Lines = append(whole.Lines, route.Rule.Lines...)
		whole.Corridor, whole.Confirm = max(whole.Corridor, route.Rule.Corridor), max(whole.Confirm, route.Rule.Confirm)
	}
	problem := fmt.Sprintf("%s has %d routes, and %s has no column named route_id or route to say who follows which", routesFile, len(r.routes), positionsFile)
	if whole, err = files.Fit(whole); err != nil {
		return nil, fmt.Errorf("%s; and they cannot be joined into one: %w", problem, err)
	}
	r.everyones = fleet.MustPlaceID(files.Stem(routesFile))
	r.routes = []files.Route{{DefineRoute: fleet.DefineRoute{ID: r.everyones, Rule: whole}}}
	return []string{fmt.Sprintf("%s; so every vehicle follows them all, as one route named %q", problem, r.everyones)}, nil
}
