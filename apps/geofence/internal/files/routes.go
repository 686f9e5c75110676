package files

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
)

// ReadRoutes reads a file's lines. Features with one id are one route, and
// those with none are one that is named after the file. The notes tell of that,
// and of what was passed over.
func ReadRoutes(source Source, defaults fleet.RouteRule) (routes []Route, _ Report, err error) {
	d, err := source.read(forRoutes)
	if err != nil {
		return nil, Report{}, err
	}
	var firsts []*feature // of each route
	places := map[fleet.PlaceID]int{}
	for i := range d.features {
		f := &d.features[i]
		lines := d.linesOf(f)
		if len(lines) == 0 {
			continue
		}
		id := d.placeID(f, cmp.Or(f.routeName(), Stem(d.name)), "")
		if place, known := places[id]; known {
			d.note("merged into an earlier route of the same name, or with none", fmt.Sprintf("%s (%q)", f.where, id))
			routes[place].Rule.Lines = append(routes[place].Rule.Lines, lines...)
		} else {
			places[id], firsts = len(routes), append(firsts, f)
			routes = append(routes, Route{DefineRoute: fleet.DefineRoute{ID: id, Rule: fleet.RouteRule{Lines: lines}}, ShortName: f.alias})
		}
	}
	if len(routes) == 0 {
		return nil, Report{}, d.lacks("lines", d.routeAdvice())
	}
	for i, f := range firsts {
		if routes[i].Rule, err = d.routeRule(f, routes[i].Rule.Lines, defaults); err != nil {
			return nil, Report{}, fmt.Errorf("%s: %s: route %q: %w", d.name, f.where, routes[i].ID, err)
		}
		routes[i].Stated = f.stated
	}
	return routes, d.report(), nil
}

func (d *document) routeAdvice() string {
	if d.hasPolygons() {
		return "import it as zones"
	}
	return "a route is a LineString, or a GPX track or route"
}

func (f *feature) routeName() string {
	if f.property("type") == "route" && !f.row.IsChosen(routePart) { // from OpenStreetMap, where "route" is the mode, such as bus
		return f.first(namePart, idPart)
	}
	return f.first(routePart, idPart, namePart, routeNamePart)
}

func (d *document) linesOf(f *feature) [][]fleet.Point {
	lines := slices.DeleteFunc(slices.Clone(f.lines), func(line []fleet.Point) bool { return len(line) < 2 })
	if len(lines) < len(f.lines) {
		d.note("a line of one point passed over", f.where)
	} else if len(lines) == 0 {
		d.note("passed over, having no lines", f.where)
	}
	return lines
}

func (d *document) routeRule(f *feature, lines [][]fleet.Point, defaults fleet.RouteRule) (rule fleet.RouteRule, err error) {
	rule = fleet.RouteRule{Lines: lines, Straight: f.straight, Corridor: cmp.Or(d.measure(f, corridorPart, 0), defaults.Corridor)}
	if rule.Confirm, err = d.confirm(f, defaults.Confirm); err != nil {
		return rule, err
	}
	if rule, err = Fit(rule); err != nil {
		return rule, err
	}
	return rule, d.spend(pointCost * max(0, geo.RouteAsArcs(rule).Points()-rule.Points())) // long edges will be divided
}

// Fit checks a rule. If it is too large, as a GTFS route with many variants can be, the edges that repeat are left out.
func Fit(rule fleet.RouteRule) (fleet.RouteRule, error) {
	if geo.CheckRoute(rule) == nil {
		return rule, nil
	}
	rule.Lines = withoutRepeats(rule.Lines)
	return rule, geo.CheckRoute(rule)
}

// withoutRepeats gives up once it is plain that the lines are too long for a route.
func withoutRepeats(lines [][]fleet.Point) (compact [][]fleet.Point) {
	seen := map[[2]fleet.Point]bool{}
	for _, line := range lines {
		start := 0
		for end := 1; end <= len(line); end++ {
			if len(seen) > geo.MaxPoints {
				return lines
			}
			if end < len(line) && !seen[[2]fleet.Point(line[end-1:])] {
				seen[[2]fleet.Point(line[end-1:])] = true
				continue
			} else if end-start > 1 {
				compact = append(compact, line[start:end])
			}
			start = end
		}
	}
	return compact
}

// ParseLines returns all the lines of some GeoJSON.
func ParseLines(geojson []byte) (lines [][]fleet.Point, err error) {
	d, err := parseGeometry(geojson, forRoutes)
	if err != nil {
		return nil, err
	}
	for i := range d.features {
		lines = append(lines, d.linesOf(&d.features[i])...)
	}
	if len(lines) == 0 {
		return nil, d.lacks("lines", "a route is a LineString or a MultiLineString")
	} else if err := geo.CheckRoute(fleet.RouteRule{Lines: lines, Straight: true, Corridor: geo.MinCorridor}); err != nil {
		return nil, fmt.Errorf("%s: %w", d.name, err)
	}
	return lines, nil
}

func parseGeometry(geojson []byte, want subject) (*document, error) {
	d, _ := Source{name: "the geometry", allowance: geometryAllowance}.newDocument(want) // only choices can fail
	return d, d.readGeoJSON(d.name, geojson)
}
