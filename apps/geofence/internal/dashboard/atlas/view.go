// Package atlas works out what there is to draw in a view of the map, in the
// view's own pixels. So the page never gets more than it can show.
//
// World coordinates are Web Mercator's, with the world one unit square and the
// origin at its north-west corner. It repeats to the east and the west.
package atlas

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"net/url"
	"strconv"

	"github.com/paulmach/orb"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
)

// Version is that of the formats of Marks and Drawing.
const Version = 1

const (
	minZoom, maxZoom = 1, 22
	maxSide          = 8000 // pixels
	maxOffset        = 1e12
	maxLatitude      = 85.0511287798
	equator          = 2 * math.Pi * geo.EarthRadius
)

// View is a rectangle of pixels, in a world that is 256 × 2^Zoom pixels square.
type View struct{ Zoom, Left, Top, Width, Height float64 }

// ParseView reads a view from a request's query.
func ParseView(query url.Values) (v View, err error) {
	read := func(name string, lowest, highest float64) float64 {
		value, bad := strconv.ParseFloat(query.Get(name), 64)
		if bad != nil {
			bad = fmt.Errorf("%s is %.20q, which is not a number", name, query.Get(name))
		}
		err = cmp.Or(err, bad, fleet.Within(name, value, lowest, highest))
		return value
	}
	v = View{
		Zoom: read("zoom", minZoom, maxZoom), Left: read("left", -maxOffset, maxOffset), Top: read("top", -maxOffset, maxOffset),
		Width: read("width", 1, maxSide), Height: read("height", 1, maxSide),
	}
	return v, err
}

// Project returns a place's world coordinates. The polar caps are at the world's edge.
func Project(p fleet.Point) orb.Point {
	x, lat := p.Lon/360+0.5, max(-maxLatitude, min(p.Lat, maxLatitude))
	return orb.Point{x - math.Floor(x), 0.5 - math.Atanh(math.Sin(lat*math.Pi/180))/(2*math.Pi)}
}

// stretch returns the world units in a metre, at a world y.
func stretch(y float64) float64 { return math.Cosh(2*math.Pi*(0.5-y)) / equator }

// window is a view in world coordinates.
type window struct {
	orb.Bound
	scale float64 // pixels to a unit
}

func (v View) window() window {
	scale := 256 * math.Exp2(v.Zoom)
	return window{orb.Bound{Min: orb.Point{v.Left / scale, v.Top / scale}, Max: orb.Point{(v.Left + v.Width) / scale, (v.Top + v.Height) / scale}}, scale}
}

// copies yields each shift to the east, by whole worlds, that brings a box into the window.
func (w *window) copies(box orb.Bound) iter.Seq[float64] {
	return func(yield func(float64) bool) {
		if box.Max[1] < w.Min[1] || box.Min[1] > w.Max[1] {
			return
		}
		for shift := math.Ceil(w.Min[0] - box.Max[0]); box.Min[0]+shift <= w.Max[0]; shift++ {
			if !yield(shift) {
				return
			}
		}
	}
}

func (w *window) pixel(p orb.Point, shift float64) orb.Point {
	return orb.Point{(p[0] + shift - w.Min[0]) * w.scale, (p[1] - w.Min[1]) * w.scale}
}
