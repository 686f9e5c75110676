package api

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
)

// RouteGeometry returns the GeoJSON of a route, with points added along long great circles.
func RouteGeometry(rule fleet.RouteRule) json.RawMessage {
	return LinesGeometry(geo.RouteAsStraight(rule).Lines)
}

// LinesGeometry returns the GeoJSON of lines that are straight in degrees.
func LinesGeometry(lines [][]fleet.Point) json.RawMessage {
	if len(lines) == 1 {
		return geometry("LineString", appendLine(nil, lines[0]))
	}
	return geometry("MultiLineString", appendList(nil, lines, appendLine))
}

// AreaGeometry returns the GeoJSON of a zone, with points added along long great circles. That of a circle is its centre.
func AreaGeometry(rule fleet.ZoneRule) json.RawMessage {
	rule = geo.ZoneAsStraight(rule)
	switch len(rule.Polygons) {
	case 0:
		return geometry("Point", appendPoint(nil, rule.Centre))
	case 1:
		return geometry("Polygon", appendPolygon(nil, rule.Polygons[0]))
	}
	return geometry("MultiPolygon", appendList(nil, rule.Polygons, appendPolygon))
}

func geometry(kind string, coordinates []byte) json.RawMessage {
	return fmt.Appendf(nil, `{"type":%q,"coordinates":%s}`, kind, coordinates)
}

func appendPolygon(to []byte, rings [][]fleet.Point) []byte { return appendList(to, rings, appendRing) }

// appendRing closes the ring, as GeoJSON requires and a rule does not.
func appendRing(to []byte, ring []fleet.Point) []byte {
	if n := len(ring); ring[0] != ring[n-1] {
		ring = append(ring[:n:n], ring[0])
	}
	return appendLine(to, ring)
}

func appendLine(to []byte, line []fleet.Point) []byte { return appendList(to, line, appendPoint) }

func appendPoint(to []byte, p fleet.Point) []byte {
	return appendList(to, []float64{p.Lon, p.Lat}, func(to []byte, degrees float64) []byte { return strconv.AppendFloat(to, degrees, 'f', -1, 64) })
}

func appendList[T any](to []byte, items []T, appendItem func([]byte, T) []byte) []byte {
	to = append(to, '[')
	for i, item := range items {
		if i > 0 {
			to = append(to, ',')
		}
		to = appendItem(to, item)
	}
	return append(to, ']')
}
