package files

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
)

// ReadZones reads a file's polygons, or its closed lines if it has none, and
// the points that have a radius, their own or the default. The notes tell of
// what was merged, renamed or passed over.
func ReadZones(source Source, defaults fleet.ZoneRule) ([]Zone, Report, error) {
	d, err := source.read(forZones)
	if err != nil {
		return nil, Report{}, err
	}
	if !d.hasPolygons() {
		d.closeLines()
	}
	r := zoneReader{document: d, defaults: defaults, byID: map[fleet.PlaceID]int{}, repeats: map[string]int{}}
	for i := range d.features {
		if err := r.take(&d.features[i]); err != nil {
			return nil, Report{}, fmt.Errorf("%s: %s: %w", d.name, d.features[i].where, err)
		}
	}
	if len(r.zones) == 0 {
		return nil, d.report(), cmp.Or(r.firstDropped, d.lacks("areas", "a zone is a polygon, a closed line, or a point with a radius, from --radius or "+d.matcher.Flag(radiusPart, "NAME")))
	}
	if err := r.giveIDs(); err != nil {
		return nil, Report{}, err
	}
	return r.named, d.report(), nil
}

func (d *document) closeLines() {
	for i := range d.features {
		f := &d.features[i]
		for _, line := range f.lines {
			if len(line) > 3 && line[0] == line[len(line)-1] {
				d.note("closed line taken as an area", f.where)
				f.polygons = append(f.polygons, [][]fleet.Point{line})
			}
		}
	}
}

type zoneReader struct {
	*document
	defaults     fleet.ZoneRule
	zones        []zone
	firstDropped error

	named   []Zone
	byID    map[fleet.PlaceID]int // into zones
	repeats map[string]int
}

type zone struct {
	from *feature
	rule fleet.ZoneRule
	as   int // into named
}

func (r *zoneReader) take(f *feature) error {
	confirm, confirmErr := r.confirm(f, r.defaults.Confirm)
	dwell, dwellErr := r.dwell(f, r.defaults.Dwell)
	limit := r.measure(f, limitPart, float64(r.defaults.SpeedLimit))
	rule := fleet.ZoneRule{Confirm: confirm, Dwell: dwell, SpeedLimit: float32(limit)}
	r.scope(f, &rule)
	if err := cmp.Or(confirmErr, dwellErr); err != nil {
		return err
	} else if len(f.polygons) > 0 { // any point beside them is a label
		return r.takePolygons(f, rule)
	} else if len(f.points) == 0 {
		r.note("passed over, having no areas", f.where)
		return nil
	} else if rule.Radius = cmp.Or(f.radius, r.measure(f, radiusPart, 0), r.defaults.Radius); rule.Radius == 0 {
		r.note("passed over, being a point with no radius", f.where)
		return nil
	}
	for _, rule.Centre = range f.points {
		if len(r.zones) == maxFeatures {
			return fmt.Errorf("there are over %d zones, which is the limit", maxFeatures)
		}
		if err := r.spend(zoneCost); err != nil {
			return err
		}
		r.zones = append(r.zones, zone{from: f, rule: rule})
	}
	return geo.CheckZone(rule)
}

// takePolygons leaves out the slivers that boundary files have, so that one does not cost the whole file.
func (r *zoneReader) takePolygons(f *feature, rule fleet.ZoneRule) error {
	rule.Polygons, rule.Straight = f.polygons, f.straight
	err := geo.CheckZone(rule)
	if err != nil && rule.Points() <= geo.MaxPoints {
		if rule.Polygons = r.soundPolygons(f); len(rule.Polygons) == 0 {
			r.firstDropped = cmp.Or(r.firstDropped, fmt.Errorf("%s: %s: %w", r.name, f.where, err))
			return nil
		}
		err = geo.CheckZone(rule)
	}
	if err != nil {
		return err
	}
	r.zones = append(r.zones, zone{from: f, rule: rule})
	return r.spend(pointCost * max(0, geo.ZoneAsArcs(rule).Points()-rule.Points())) // long edges will be divided
}

func (r *zoneReader) soundPolygons(f *feature) (sound [][][]fleet.Point) {
	for i, rings := range f.polygons {
		holes := slices.DeleteFunc(slices.Clone(rings[1:]), func(hole []fleet.Point) bool { return len(hole) < 3 })
		polygon := slices.Concat(rings[:1], holes)
		if err := geo.CheckZone(fleet.ZoneRule{Polygons: [][][]fleet.Point{polygon}, Straight: f.straight}); err != nil {
			r.note("polygon dropped", fmt.Sprintf("%s, polygon %d (%s)", f.where, i+1, strings.TrimPrefix(err.Error(), "polygon 1: ")))
			continue
		} else if len(polygon) < len(rings) {
			r.note("hole of under three points dropped", f.where)
		}
		sound = append(sound, polygon)
	}
	return sound
}

// ParseArea returns a rule with only the Polygons of some GeoJSON, or else the Centre, for one Point.
// Slivers are left out, if there is anything else.
func ParseArea(geojson []byte) (rule fleet.ZoneRule, err error) {
	d, err := parseGeometry(geojson, forZones)
	if err != nil {
		return rule, err
	}
	var points []fleet.Point
	for _, f := range d.features {
		rule.Polygons, points = append(rule.Polygons, f.polygons...), append(points, f.points...)
	}
	if len(rule.Polygons) == 0 && len(points) == 1 {
		return fleet.ZoneRule{Centre: points[0]}, nil
	} else if len(rule.Polygons) == 0 {
		return rule, d.lacks("areas", "a zone is a Polygon, a MultiPolygon or one Point")
	}
	rule.Straight = true
	if solid := slices.DeleteFunc(slices.Clone(rule.Polygons), geo.IsSliver); len(solid) > 0 {
		rule.Polygons = solid
	}
	if err := geo.CheckZone(rule); err != nil {
		return fleet.ZoneRule{}, fmt.Errorf("%s: %w", d.name, err)
	}
	return rule, nil
}
