package replay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/parts"
	"github.com/tandem-platform/tandem/apps/internal/progress"
)

const maxExamples = 5

// maxNames is how many routes that rows name are told apart. Any more are taken for one that no route has.
const maxNames = 1_000_000

// routing settles which vehicles follow which routes.
type routing struct {
	routes []files.Route
	// names and rows are by a record's route: none, and then each that rows name. Once settled, names has the routes' ids.
	names   []fleet.PlaceID
	rows    []int
	numbers map[fleet.PlaceID]uint32

	matched, unmatched int      // rows that name a route
	strangers          []string // a few of the names that match none
	everyones          fleet.PlaceID
}

func newRouting(routes []files.Route) *routing {
	return &routing{routes: routes, names: make([]fleet.PlaceID, 1), rows: make([]int, 1), numbers: map[fleet.PlaceID]uint32{}}
}

// number returns what stands in a record for the route that a row names. likely is that of the vehicle's last row.
func (r *routing) number(id *fleet.PlaceID, likely uint32) uint32 {
	if id.IsZero() || len(r.routes) == 0 {
		return 0
	}
	number, known := likely, r.names[likely] == *id
	if !known {
		number, known = r.numbers[*id]
	}
	if !known && len(r.names) > maxNames {
		number = maxNames
	} else if !known {
		number = uint32(len(r.names))
		r.numbers[*id] = number
		r.names, r.rows = append(r.names, *id), append(r.rows, 0)
	}
	r.rows[number]++
	return number
}

// loosely drops letter case, and the leading zeros that a spreadsheet would.
func loosely(name string) string { return strings.ToLower(strings.TrimLeft(name, "0")) }

// lookUp returns the route of each name that rows have, or zero, and how many it has found.
func (r *routing) lookUp(nameOf func(*files.Route) string) (ids []fleet.PlaceID, found int) {
	exact, loose := map[string]fleet.PlaceID{}, map[string]fleet.PlaceID{}
	for i := range r.routes {
		if route := &r.routes[i]; nameOf(route) != "" {
			exact[nameOf(route)], loose[loosely(nameOf(route))] = route.ID, route.ID
		}
	}
	ids = make([]fleet.PlaceID, len(r.names))
	for i := 1; i < len(ids); i++ {
		name := r.names[i].String()
		if ids[i] = cmp.Or(exact[name], loose[loosely(name)]); !ids[i].IsZero() {
			found++
		}
	}
	return ids, found
}

// match takes the rows' names for ids, or for a GTFS feed's short names if their heading says so or more of them are.
func (r *routing) match(positionsFile string, understood parts.Understood) error {
	var column parts.Column
	for _, c := range understood.Columns {
		if strings.HasPrefix(c.Part, "route") {
			column = c
		}
	}
	ids, byID := r.lookUp(func(route *files.Route) string { return route.ID.String() })
	named, byName := r.lookUp(func(route *files.Route) string { return route.ShortName })
	switch saysID := column.Chosen || column.Name == "" || strings.Contains(strings.ToLower(column.Name), "id"); {
	case column.Part == "route_name" && byName > 0, byName > byID && (!saysID || byID == 0):
		ids = named
	case !saysID && byName == byID && !slices.Equal(ids, named):
		return fmt.Errorf("%s: %q could have the routes' ids or their short names; give --column %q or --column %q",
			positionsFile, column.Name, "route="+column.Name, "route_name="+column.Name)
	}
	for i := 1; i < len(ids); i++ {
		if !ids[i].IsZero() {
			r.matched, r.names[i] = r.matched+r.rows[i], ids[i]
			continue
		}
		r.unmatched += r.rows[i]
		if len(r.strangers) < maxExamples {
			r.strangers = append(r.strangers, r.names[i].String())
		}
		r.names[i] = stranger
	}
	return nil
}

// stranger stands for each name that no route has. A short name that is unknown must not pass for another route's id.
var stranger = fleet.MustPlaceID("(no such route)")

// settle decides, once every row has been seen, and says what it has decided if that is not plain.
func (r *routing) settle(routesFile, positionsFile string, understood parts.Understood) (notes []string, err error) {
	if err := r.match(positionsFile, understood); err != nil {
		return nil, err
	}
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
		whole.Lines, whole.Straight = append(whole.Lines, route.Rule.Lines...), route.Rule.Straight
		whole.Corridor, whole.Confirm = max(whole.Corridor, route.Rule.Corridor), max(whole.Confirm, route.Rule.Confirm)
	}
	problem := fmt.Sprintf("%s has %d routes, and %s has no column for the route (--column route=NAME) to say who follows which", routesFile, len(r.routes), positionsFile)
	if whole, err = files.Fit(whole); err != nil {
		return nil, fmt.Errorf("%s; and they cannot be joined into one: %w", problem, err)
	}
	r.everyones = fleet.MustPlaceID(files.Stem(routesFile))
	r.routes = []files.Route{{DefineRoute: fleet.DefineRoute{ID: r.everyones, Rule: whole}}}
	return []string{fmt.Sprintf("%s; so every vehicle follows them all, as one route named %q", problem, r.everyones)}, nil
}
