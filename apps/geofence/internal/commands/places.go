package commands

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

func routeCommand(p program) *cobra.Command {
	k := kind[api.Route]{
		program: p, noun: "route", collection: (*api.Client).Routes, id: func(r *api.Route) *string { return &r.ID },
		flags: routeFlags, row: routeRow, columns: []string{"Route", "Corridor", "Confirm", "Shape"},
		sample: "harbour",
		adding: "  geofence route add harbour --point 51.50,-0.12 --point 51.51,-0.08 --corridor 150\n  geofence route add coast --file coast.gpx",
		change: "  geofence route change harbour --corridor 200 --confirm 2",
	}
	return k.command("Add, change, list and remove routes", k.importCommand(&cobra.Command{
		Short:   "Add or replace the routes in GeoJSON, GPX, KML, KMZ, GTFS, CSV or .xlsx",
		Long:    "Add or replace the routes in GeoJSON, GPX, KML, KMZ, a GTFS zip or folder, or a spreadsheet with WKT or a row for each point.\nThe flags are for routes of which the file does not say.",
		Example: "  geofence route import routes.geojson\n  geofence route import gtfs/ --corridor 150",
	}, routeRuleFlags), k.exportCommand())
}

func routeRuleFlags(flags *pflag.FlagSet, r *api.Route) {
	optional(flags, &r.Corridor, metres, "corridor", "how many `METRES` from its line is still on the route (100 for a new one)")
	optional(flags, &r.Confirm, count, "confirm", "it takes `N` fixes running to leave or to return (1 for a new one)")
}

func routeFlags(flags *pflag.FlagSet, r *api.Route) func(output, bool) error {
	var line []fleet.Point
	file := placeFileFlags(flags, "take its lines from a GeoJSON, GPX, KML, CSV or .xlsx `FILE` with one route")
	points(flags, &line, "point", "a point of its line, as `LAT,LON`; repeat it for each")
	routeRuleFlags(flags, r)
	return func(o output, adding bool) error {
		switch {
		case file.path != "" && line == nil:
			route, err := onlyPlaceIn(o, file, "route", files.ReadRoutes, fleet.RouteRule{Corridor: 1})
			r.Geometry = api.RouteGeometry(route.Rule)
			return err
		case file.path == "" && len(line) >= 2:
			r.Geometry = api.LinesGeometry([][]fleet.Point{line})
		case file.path != "" || line != nil || adding:
			return errors.New("give the route's line either by --file, or by --point LAT,LON at least twice")
		}
		return nil
	}
}

func routeRow(r *api.Route) []string {
	shape := ""
	if lines, err := files.ParseLines(r.Geometry); err == nil {
		shape = files.Count(len(lines), "line") + ", " + files.Count(fleet.RouteRule{Lines: lines}.Points(), "point")
	}
	return []string{r.ID, amount(r.Corridor, "m"), number(r.Confirm), shape}
}

func zoneCommand(p program) *cobra.Command {
	k := kind[api.Zone]{
		program: p, noun: "zone", collection: (*api.Client).Zones, id: func(z *api.Zone) *string { return &z.ID },
		flags: zoneFlags, row: zoneRow, columns: []string{"Zone", "Confirm", "Dwell", "Limit", "Shape", "Groups", "Hours"},
		sample: "depot",
		adding: "  geofence zone add depot --at 51.50,-0.12 --radius 200 --dwell 15m\n" +
			"  geofence zone add school --point 51.52,-0.10 --point 51.52,-0.09 --point 51.53,-0.09 --speed-limit 30\n" +
			"  geofence zone add centre --file centre.kml",
		change: "  geofence zone change depot --radius 300 --dwell 0",
	}
	return k.command("Add, change, list and remove zones", k.importCommand(&cobra.Command{
		Short:   "Add or replace the zones in GeoJSON, GPX, KML, KMZ, GTFS, CSV or .xlsx",
		Long:    "Add or replace the zones in GeoJSON, GPX, KML, KMZ, a GTFS zip or folder, or a spreadsheet with WKT or a row for each circle.\nThe flags are for zones of which the file does not say. With --radius, points and stops become circles.",
		Example: "  geofence zone import districts.geojson\n  geofence zone import gtfs/ --radius 50 --dwell 5m",
	}, zoneRuleFlags), k.exportCommand())
}

func zoneRuleFlags(flags *pflag.FlagSet, z *api.Zone) {
	optional(flags, &z.Radius, metres, "radius", "a circle's, in `METRES`")
	optional(flags, &z.Confirm, count, "confirm", "it takes `N` fixes running to enter or to exit (1 for a new one)")
	optional(flags, &z.Dwell, api.ParseDuration, "dwell", "the `TIME` inside that raises dwelt, such as 15m; 0 for none")
	speedLimitFlag(flags, &z.SpeedLimit, "none")
}

func zoneFlags(flags *pflag.FlagSet, z *api.Zone) func(output, bool) error {
	var centre *fleet.Point
	var ring []fleet.Point
	optional(flags, &centre, point, "at", "a circle's centre, as `LAT,LON`")
	points(flags, &ring, "point", "a corner of a polygon, as `LAT,LON`; repeat it for each")
	file := placeFileFlags(flags, "take its area from a GeoJSON, GPX, KML, CSV or .xlsx `FILE` with one zone")
	zoneRuleFlags(flags, z)
	groupsFlag(flags, &z.Groups, "apply only to vehicles in these `GROUPS`, separated by commas; \"\" for all")
	optional(flags, &z.Hours, verbatim, "hours", "raise alerts only in these `HOURS`, such as \"Mon-Fri 08:00-18:00\"; \"\" for always")
	optional(flags, &z.TimeZone, verbatim, "time-zone", "the `ZONE` of those hours, such as Europe/Berlin")
	return func(o output, adding bool) error {
		switch {
		case centre != nil && ring == nil && file.path == "" && (z.Radius != nil || !adding):
			z.Geometry = api.AreaGeometry(fleet.ZoneRule{Centre: *centre})
		case centre == nil && len(ring) >= 3 && file.path == "":
			z.Geometry = api.AreaGeometry(fleet.ZoneRule{Polygons: [][][]fleet.Point{{ring}}, Straight: true})
		case centre == nil && ring == nil && file.path != "":
			return takeArea(o, file, z)
		case centre != nil || ring != nil || adding:
			return errors.New("give the zone's area in one way: by --at LAT,LON with --radius, by --point LAT,LON at least three times, or by --file")
		}
		return nil
	}
}

func takeArea(o output, file *placeFile, z *api.Zone) error {
	zone, err := onlyPlaceIn(o, file, "zone", files.ReadZones, fleet.ZoneRule{Radius: orZero(z.Radius)})
	if err != nil {
		return err
	}
	z.Geometry = api.AreaGeometry(zone.Rule)
	z.Radius = cmp.Or(z.Radius, &zone.Rule.Radius)
	return nil
}

func zoneRow(z *api.Zone) []string {
	shape := ""
	if rule, err := files.ParseArea(z.Geometry); err == nil && len(rule.Polygons) == 0 {
		shape = amount(z.Radius, "m") + " around " + place(rule.Centre.Lat, rule.Centre.Lon)
	} else if err == nil {
		shape = files.Count(len(rule.Polygons), "polygon") + ", " + files.Count(rule.Points(), "point")
	}
	hours := orZero(z.Hours)
	if hours != "" {
		hours += " (" + orZero(z.TimeZone) + ")"
	}
	return []string{z.ID, number(z.Confirm), span(z.Dwell), amount(z.SpeedLimit, "km/h"), shape, groupsCell(z.Groups), hours}
}
