package replay

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

const maxSkipsShown = 20

// input is all that a replay sends.
type input struct {
	routes   []fleet.DefineRoute
	vehicles []*fleet.DefineVehicle
	fixes    []fleet.Fix // in time order
	skipped  int
}

func readInput(options Options, stderr io.Writer) (in input, err error) {
	if in.routes, err = readRoutes(options); err != nil {
		return in, err
	}
	positions, err := in.readPositions(options, stderr)
	if err != nil {
		return in, err
	}
	in.fixes = positions.Fixes
	slices.SortStableFunc(in.fixes, func(a, b fleet.Fix) int { return a.At.Compare(b.At) })

	var everyones fleet.PlaceID
	switch {
	case len(in.routes) == 0:
		fmt.Fprintln(stderr, "no --routes were given, so there can be no alerts")
	case len(in.routes) == 1 && !in.namesRoute(in.routes[0].ID):
		everyones = in.routes[0].ID
		fmt.Fprintf(stderr, "every vehicle is taken to follow %q, the only route in %s\n", everyones, options.Routes)
	case !positions.HasRoutes:
		return in, fmt.Errorf("%s has %d routes, so %s needs a column named route_id or route", options.Routes, len(in.routes), options.Positions)
	default:
		if err := in.checkRouteNames(options, stderr); err != nil {
			return in, err
		}
	}
	defined := map[fleet.VehicleID]bool{}
	for i, fix := range in.fixes {
		if !everyones.IsZero() {
			in.fixes[i].Route = everyones
		}
		if !defined[fix.Vehicle] {
			defined[fix.Vehicle], in.vehicles = true, append(in.vehicles, &fleet.DefineVehicle{ID: fix.Vehicle})
		}
	}
	return in, nil
}

func (in *input) definitions() (all []fleet.AdminMessage) {
	for i := range in.routes {
		all = append(all, &in.routes[i])
	}
	for _, vehicle := range in.vehicles {
		all = append(all, vehicle)
	}
	return all
}

func (in *input) namesRoute(id fleet.PlaceID) bool {
	return slices.ContainsFunc(in.fixes, func(fix fleet.Fix) bool { return fix.Route == id })
}

func readRoutes(options Options) (definitions []fleet.DefineRoute, err error) {
	if options.Routes == "" {
		return nil, nil
	}
	source, err := files.Open(options.Routes)
	if err == nil {
		definitions, _, err = files.ReadRoutes(source, fleet.RouteRule{Corridor: options.Corridor, Confirm: options.Confirm})
	}
	return definitions, err
}

func (in *input) readPositions(options Options, stderr io.Writer) (files.Positions, error) {
	file, err := os.Open(options.Positions)
	if err != nil {
		return files.Positions{}, err
	}
	defer file.Close()
	times := &table.Times{Order: options.DateOrder, Zone: options.Zone}
	positions, err := files.ReadPositions(options.Positions, file, files.PositionOptions{
		Vehicle: options.Vehicle, Times: times,
		OnSkip: func(bad *table.RowError) {
			if in.skipped++; in.skipped <= maxSkipsShown {
				fmt.Fprintf(stderr, "%v (row skipped)\n", bad)
			}
		},
	})
	switch {
	case err != nil:
	case len(positions.Fixes) == 0 && options.Vehicle != "":
		err = fmt.Errorf("%s has no usable rows for vehicle %q", options.Positions, options.Vehicle)
	case len(positions.Fixes) == 0:
		err = fmt.Errorf("%s has no usable rows", options.Positions)
	case times.Zoneless && options.Zone == nil:
		fmt.Fprintf(stderr, "%s has times without a zone, which are taken as UTC; --time-zone changes that\n", options.Positions)
	}
	return positions, err
}

// checkRouteNames warns of routes that fixes name and the routes file lacks.
func (in *input) checkRouteNames(options Options, stderr io.Writer) error {
	known, unknown, matched := map[fleet.PlaceID]bool{}, map[string]bool{}, 0
	for _, route := range in.routes {
		known[route.ID] = true
	}
	for _, fix := range in.fixes {
		if known[fix.Route] {
			matched++
		} else if !fix.Route.IsZero() {
			unknown[fix.Route.String()] = true
		}
	}
	examples := slices.Sorted(maps.Keys(unknown))[:min(len(unknown), 5)]
	if matched == 0 {
		return fmt.Errorf("no row of %s names a route of %s: the rows have %q, and the first route is %q", options.Positions, options.Routes, examples, in.routes[0].ID)
	} else if len(unknown) > 0 {
		fmt.Fprintf(stderr, "%s lacks %d of the routes that rows name, such as %q; vehicles raise no alerts while on those\n", options.Routes, len(unknown), examples)
	}
	return nil
}
