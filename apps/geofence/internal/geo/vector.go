package geo

import (
	"math"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

// EarthRadius is the mean radius, in metres.
const EarthRadius = 6_371_008.8

// vector is in metres from the centre of the Earth. Working in three
// dimensions leaves nothing special about the poles or the antimeridian.
type vector struct{ x, y, z float64 }

func vectorOf(p fleet.Point) vector {
	sinLat, cosLat := math.Sincos(p.Lat * (math.Pi / 180))
	sinLon, cosLon := math.Sincos(p.Lon * (math.Pi / 180))
	return vector{EarthRadius * cosLat * cosLon, EarthRadius * cosLat * sinLon, EarthRadius * sinLat}
}

func (a vector) plus(b vector) vector   { return vector{a.x + b.x, a.y + b.y, a.z + b.z} }
func (a vector) minus(b vector) vector  { return vector{a.x - b.x, a.y - b.y, a.z - b.z} }
func (a vector) times(k float64) vector { return vector{a.x * k, a.y * k, a.z * k} }
func (a vector) dot(b vector) float64   { return a.x*b.x + a.y*b.y + a.z*b.z }
func (a vector) length() float64        { return math.Sqrt(a.dot(a)) }

// squaredDistance returns that from p to the straight segment between a and b.
func squaredDistance(p, a, b vector) float64 {
	along, offset := b.minus(a), p.minus(a)
	if reach, span := offset.dot(along), along.dot(along); reach >= span {
		offset = p.minus(b)
	} else if reach > 0 {
		offset = offset.minus(along.times(reach / span))
	}
	return offset.dot(offset)
}

// arc returns the length of the great circle between a and b.
func arc(a, b vector) float64 {
	return 2 * EarthRadius * math.Asin(min(1, a.minus(b).length()/(2*EarthRadius)))
}

// Distance returns the metres between two places.
func Distance(a, b fleet.Point) float64 { return arc(vectorOf(a), vectorOf(b)) }

// chord returns the straight distance between the ends of an arc.
func chord(arc float64) float64 { return 2 * EarthRadius * math.Sin(arc/(2*EarthRadius)) }

// longestPiece is short enough that a straight piece strays at most 5 mm from its arc.
const longestPiece = 500

// appendArc appends points along the great circle after a, up to and including b.
func appendArc(points []vector, a, b vector) []vector {
	if a.minus(b).length() <= longestPiece {
		return append(points, b)
	}
	middle := a.plus(b)
	middle = middle.times(EarthRadius / middle.length())
	return appendArc(appendArc(points, a, middle), middle, b)
}
