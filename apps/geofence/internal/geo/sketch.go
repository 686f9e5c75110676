package geo

import (
	"math"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/app"
)

// sketch is a corridor's spans on a flat map, in 20 bytes each. It settles most fixes
// with no trigonometry, from one or two lines of the processor's cache.
//
// It can only say yes. Near the spans, the map makes no distance shorter than it is. And
// the reach is shortened by the most that a straight line on the map can be from its span.
type sketch struct {
	spans    []flatSpan // at least triedSpans
	origin   fleet.Point
	lonScale float64 // metres on the map for a degree of longitude
	within   float64 // a squared distance
}

// flatSpan is in metres north and east of the sketch's origin.
type flatSpan struct {
	north, east           float32 // of its middle
	alongNorth, alongEast float32 // its direction, as a unit vector
	half                  float32 // of its length; minus infinity if it would stray too far on the map
}

func placeOf(v vector) fleet.Point {
	return fleet.Point{Lat: math.Atan2(v.z, math.Hypot(v.x, v.y)) * (180 / math.Pi), Lon: math.Atan2(v.y, v.x) * (180 / math.Pi)}
}

func newSketch(spans []segment, reach float64) sketch {
	s := sketch{origin: placeOf(spans[0].from), spans: make([]flatSpan, len(spans)), lonScale: widestDegree(spans, reach)}
	var worst float64
	for i, span := range spans {
		from, to := placeOf(span.from), placeOf(span.to)
		north, east := s.project(from)
		toNorth, toEast := s.project(to)
		sine, cosine := math.Sincos(math.Atan2(toNorth-north, toEast-east))
		s.spans[i] = flatSpan{
			north: float32((north + toNorth) / 2), east: float32((east + toEast) / 2),
			alongNorth: float32(sine), alongEast: float32(cosine), half: float32(math.Hypot(toNorth-north, toEast-east) / 2),
		}

		// A curve is no further from its chord than an eighth of its greatest second derivative.
		turn := (math.Abs(to.Lat-from.Lat) + math.Abs(to.Lon-from.Lon)) * (math.Pi / 180)
		rounding := (math.Hypot(north, east) + math.Hypot(toNorth, toEast)) / (1 << 21)
		if stray := EarthRadius*square(turn)/8 + rounding; stray < reach/4 {
			worst = max(worst, stray)
		} else {
			s.spans[i].half = float32(math.Inf(-1))
		}
	}
	for len(s.spans) < triedSpans {
		s.spans = append(s.spans, s.spans[0])
	}
	s.within = square(reach - worst)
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
	north, east := s.project(p)
	span, found = s.nearest(north, east, s.around(int(hint)))
	if !found {
		span, found = s.nearest(north, east, s.around(int(hint)+triedSpans))
	}
	if !found {
		span, found = s.nearest(north, east, s.around(int(hint)-triedSpans))
	}
	return span, found
}

// nearest returns the nearest of the spans from first on that are tried together, and whether a place is within its reach.
func (s *sketch) nearest(north, east float64, first uint32) (uint32, bool) {
	spans := (*[triedSpans]flatSpan)(s.spans[first:])
	// Which is nearest cannot be foreseen, so it is found with no branch. Distances are never
	// negative, so their bits are in the same order as they are. The last two make way for the span's number.
	const number = 3
	nearest := uint64(math.MaxUint64)
	for i := range spans {
		f := &spans[i]
		toNorth, toEast := north-float64(f.north), east-float64(f.east)
		alongNorth, alongEast := float64(f.alongNorth), float64(f.alongEast)
		beyond := math.Abs(toNorth*alongNorth+toEast*alongEast) - float64(f.half)
		beyond = (beyond + math.Abs(beyond)) / 2 // or zero, if it is negative
		aside := toNorth*alongEast - toEast*alongNorth
		nearest = min(nearest, math.Float64bits(beyond*beyond+aside*aside)&^number|uint64(i))
	}
	return first + uint32(nearest&number), math.Float64frombits(nearest|number) <= s.within
}

// Prefetch starts to load the spans that Locate will try first.
func (c *Corridor) Prefetch(hint uint32) {
	app.Prefetch((*[triedSpans]flatSpan)(c.sketch.spans[c.sketch.around(int(hint)):]))
}
