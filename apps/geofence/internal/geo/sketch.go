package geo

import (
	"math"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/app"
)

// sketch is a corridor's spans on a flat map, in 20 bytes each. It settles most fixes
// with no trigonometry, from one or two lines of the processor's cache.
//
// It can only say yes, and does for a place in a rectangle around a span that lies wholly within reach.
// Near the spans, the map makes no distance shorter than it is. And the reach is shortened by
// the most that a straight line on the map can be from its span.
type sketch struct {
	spans    []flatSpan // at least triedSpans
	origin   fleet.Point
	lonScale float64 // metres on the map for a degree of longitude
	within   float32 // the square of half the rectangles' width
}

// flatSpan is in metres north and east of the sketch's origin.
type flatSpan struct {
	north, east           float32 // of its middle
	alongNorth, alongEast float32 // its direction, as a unit vector
	squeeze               float32 // its rectangle's width over its length; infinity if it would stray too far on the map
}

// A rectangle goes these shares of the reach to either side of its span, and past either end. Their squares sum to under 1.
const (
	asideShare  = 0.9
	beyondShare = 0.43
)

func placeOf(v vector) fleet.Point {
	return fleet.Point{Lat: math.Atan2(v.z, math.Hypot(v.x, v.y)) * (180 / math.Pi), Lon: math.Atan2(v.y, v.x) * (180 / math.Pi)}
}

func newSketch(spans []segment, reach float64) sketch {
	s := sketch{origin: placeOf(spans[0].from), spans: make([]flatSpan, len(spans)), lonScale: widestDegree(spans, reach)}
	var worst float64
	halves := make([]float64, len(spans)) // of their lengths; negative for those that stray
	for i, span := range spans {
		from, to := placeOf(span.from), placeOf(span.to)
		north, east := s.project(from)
		toNorth, toEast := s.project(to)
		sine, cosine := math.Sincos(math.Atan2(toNorth-north, toEast-east))
		s.spans[i] = flatSpan{
			north: float32((north + toNorth) / 2), east: float32((east + toEast) / 2),
			alongNorth: float32(sine), alongEast: float32(cosine),
		}
		halves[i] = math.Hypot(toNorth-north, toEast-east) / 2

		// A curve is no further from its chord than an eighth of its greatest second derivative.
		turn := (math.Abs(to.Lat-from.Lat) + math.Abs(to.Lon-from.Lon)) * (math.Pi / 180)
		rounding := (math.Hypot(north, east) + math.Hypot(toNorth, toEast)) / (1 << 21)
		if stray := EarthRadius*square(turn)/8 + rounding; stray < reach/4 {
			worst = max(worst, stray)
		} else {
			halves[i] = -1
		}
	}
	reach -= worst
	s.within = float32(square(asideShare * reach))
	for i, half := range halves {
		s.spans[i].squeeze = float32(asideShare * reach / (half + beyondShare*reach))
		if half < 0 {
			s.spans[i].squeeze = float32(math.Inf(1))
		}
	}
	for len(s.spans) < triedSpans {
		s.spans = append(s.spans, s.spans[0])
	}
	return s
}

// widestDegree returns the most metres that a degree of longitude has within reach of a line between any span's ends.
func widestDegree(spans []segment, reach float64) float64 {
	south, north := 90.0, -90.0
	for _, s := range spans {
		from, to := placeOf(s.from), placeOf(s.to)
		south = min(south, from.Lat, to.Lat)
		north = max(north, from.Lat, to.Lat)
	}
	margin := reach / metresPerDegree
	fromEquator := max(0, south-margin, -north-margin)
	return metresPerDegree * math.Cos(fromEquator*(math.Pi/180))
}

func (s *sketch) project(p fleet.Point) (north, east float64) {
	return (p.Lat - s.origin.Lat) * metresPerDegree, (p.Lon - s.origin.Lon) * s.lonScale
}

// A vehicle is looked for on this many spans, around the one that it was last on.
const triedSpans = 3

// around returns the first of the spans to try.
func (s *sketch) around(span int) uint32 { return uint32(min(max(span-1, 0), len(s.spans)-triedSpans)) }

// nearHint returns a span near the hint, if p is surely within reach of it. The spans
// further on either side cost one more miss in the cache, where the grid costs three.
func (s *sketch) nearHint(p fleet.Point, hint uint32) (span uint32, found bool) {
	exactNorth, exactEast := s.project(p)
	north, east := float32(exactNorth), float32(exactEast)
	span, found = s.nearest(north, east, s.around(int(hint)))
	if !found {
		span, found = s.nearest(north, east, s.around(int(hint)+triedSpans))
	}
	if !found {
		span, found = s.nearest(north, east, s.around(int(hint)-triedSpans))
	}
	return span, found
}

// nearest returns the nearest of the spans from first on that are tried together, and whether a place is in its rectangle.
func (s *sketch) nearest(north, east float32, first uint32) (uint32, bool) {
	spans := (*[triedSpans]flatSpan)(s.spans[first:])
	// Which is nearest cannot be foreseen, so it is found with no branch. The last two bits make way for the span's number.
	const number = 3
	nearest := min(spans[0].farness(north, east)&^number, spans[1].farness(north, east)&^number|1, spans[2].farness(north, east)&^number|2)
	return first + nearest&number, nearest|number <= math.Float32bits(s.within)
}

// farness returns the bits of a place's squared distance from the span's middle, along or across it, once its rectangle has
// been squeezed to a square. Such a number is never negative, so its bits are in the same order as it is.
func (f *flatSpan) farness(north, east float32) uint32 {
	north -= f.north
	east -= f.east
	along := (north*f.alongNorth + east*f.alongEast) * f.squeeze
	aside := north*f.alongEast - east*f.alongNorth
	return max(math.Float32bits(along*along), math.Float32bits(aside*aside))
}

// Prefetch starts to load the spans that Locate will try first.
func (c *Corridor) Prefetch(hint uint32) {
	app.Prefetch((*[triedSpans]flatSpan)(c.sketch.spans[c.sketch.around(int(hint)):]))
}
