package rest

import (
	"sync"

	"github.com/golang/geo/s1"
	"github.com/golang/geo/s2"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
)

// extent is a rectangle around the places of an import. Places may be added concurrently.
type extent struct {
	mutex sync.Mutex
	rect  *s2.Rect // nil until a place is added
}

func (e *extent) addLines(lines [][]fleet.Point) {
	rect := s2.EmptyRect()
	for _, line := range lines {
		for i, p := range line {
			// Adding only the points would leave a gap in a line that goes round the world.
			edge := s2.RectFromLatLng(latLngOf(line[max(0, i-1)])).AddPoint(latLngOf(p))
			rect = rect.Union(edge)
		}
	}
	e.add(rect)
}

func latLngOf(p fleet.Point) s2.LatLng { return s2.LatLngFromDegrees(p.Lat, p.Lon).Normalized() }

func (e *extent) addZone(rule *fleet.ZoneRule) {
	for _, rings := range geo.ZoneAsArcs(*rule).Polygons {
		e.addLines(rings)
	}
	if len(rule.Polygons) == 0 {
		centre := s2.PointFromLatLng(s2.LatLngFromDegrees(rule.Centre.Lat, rule.Centre.Lon))
		e.add(s2.CapFromCenterAngle(centre, s1.Angle(rule.Radius/geo.EarthRadius)).RectBound())
	}
}

func (e *extent) add(rect s2.Rect) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.rect != nil {
		rect = rect.Union(*e.rect)
	}
	e.rect = &rect
}

// box returns the west, south, east and north edges, or nil for no places. Across the antimeridian, west is the greater.
func (e *extent) box() []float64 {
	if e.rect == nil {
		return nil
	}
	low, high := e.rect.Lo(), e.rect.Hi()
	return []float64{low.Lng.Degrees(), low.Lat.Degrees(), high.Lng.Degrees(), high.Lat.Degrees()}
}
