package replay

import (
	"fmt"
	"math"
	"slices"

	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/parts"
)

// coverage is the squares of one degree in which there have been fixes.
type coverage [181][360]bool

func square(degrees float64) int { return int(math.Floor(degrees)) }

func (c *coverage) add(p fleet.Point) { c[square(p.Lat)+90][(square(p.Lon)+720)%360] = true }

// near reports whether there has been a fix within about a degree of the box around some points.
func (c *coverage) near(points []fleet.Point, margin float64) bool {
	low, high := points[0], points[0]
	for _, p := range points {
		low, high = fleet.Point{Lat: min(low.Lat, p.Lat), Lon: min(low.Lon, p.Lon)}, fleet.Point{Lat: max(high.Lat, p.Lat), Lon: max(high.Lon, p.Lon)}
	}
	for lat := max(square(low.Lat-margin), -90); lat <= min(square(high.Lat+margin), 90); lat++ {
		for lon := square(low.Lon - margin); lon <= square(high.Lon+margin); lon++ {
			if c[lat+90][(lon+720)%360] {
				return true
			}
		}
	}
	return false
}

// farZones tells of the zones that no fix came near. Such a file has often put the longitude first.
func (c *coverage) farZones(file string, zones []files.Zone) []string {
	const metresPerDegree = 111_000
	var notes parts.Notes
	for _, zone := range zones {
		points, margin := slices.Concat(slices.Concat(zone.Rule.Polygons...)...), 0.5+zone.Rule.Radius/metresPerDegree
		if len(points) == 0 {
			points = []fleet.Point{zone.Rule.Centre}
		}
		if c.near(points, margin) {
			continue
		}
		for i, p := range points {
			points[i] = fleet.Point{Lat: p.Lon, Lon: p.Lat}
		}
		note := "no fix came near a zone"
		if c.near(points, margin) {
			note += ", but some would if its latitude and longitude were swapped"
		}
		notes.Add(note, fmt.Sprintf("%q", zone.ID))
	}
	return notes.Sentences(file)
}
