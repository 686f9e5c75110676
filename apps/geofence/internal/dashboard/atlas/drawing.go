package atlas

import (
	"cmp"
	"math"
	"slices"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/clip"
	"github.com/paulmach/orb/planar"
	"github.com/paulmach/orb/simplify"
)

// Drawing is the routes and zones in a view, largest first.
type Drawing struct {
	Version int      `json:"version"`
	Figures []Figure `json:"figures"`
	Omitted int      `json:"omitted"` // how many more are in view, but too small or too many
}

// Figure is what can be seen of a shape. Its lengths are in pixels.
type Figure struct {
	ID    string      `json:"id"`
	Kind  Kind        `json:"kind"`
	Reach float32     `json:"reach,omitempty"` // the corridor or the radius
	Parts [][]float32 `json:"parts"`           // each is x, y, x, y…
}

const (
	maxFigures = 4000
	maxPoints  = 100_000
	speck      = 5   // pixels; a smaller shape is left out
	maxSpecks  = 500 // unless there are no more than this
	precision  = 0.6 // pixels
	fewPoints  = 12  // are left as they are, so that a small polygon keeps its corners
	overhang   = 8   // pixels by which a cut edge is out of sight
)

// SortShapes puts shapes in the order that Draw needs.
func SortShapes(shapes []Shape) {
	slices.SortFunc(shapes, func(a, b Shape) int { return cmp.Or(cmp.Compare(b.size(), a.size()), cmp.Compare(a.ID, b.ID)) })
}

func (s *Shape) size() float64 {
	return max(s.Bound.Max[0]-s.Bound.Min[0], s.Bound.Max[1]-s.Bound.Min[1])
}

// Draw cuts sorted shapes to a view, and simplifies them for its zoom.
func Draw(view View, shapes []Shape) Drawing {
	w := view.window()
	firstSpeck, _ := slices.BinarySearchFunc(shapes, speck/w.scale, func(s Shape, size float64) int { return cmp.Compare(size, s.size()) })
	drawing := Drawing{Version: Version, Figures: []Figure{}}
	if specks := w.count(shapes[firstSpeck:]); specks > maxSpecks {
		shapes, drawing.Omitted = shapes[:firstSpeck], specks
	}
	points := 0
	for i := range shapes {
		for shift := range w.copies(shapes[i].Bound) {
			if len(drawing.Figures) == maxFigures || points >= maxPoints {
				drawing.Omitted++
			} else if figure := w.figure(&shapes[i], shift); len(figure.Parts) > 0 {
				drawing.Figures, points = append(drawing.Figures, figure), points+figure.points()
			}
		}
	}
	return drawing
}

func (w *window) count(shapes []Shape) (count int) {
	for i := range shapes {
		for range w.copies(shapes[i].Bound) {
			count++
		}
	}
	return count
}

func (w *window) figure(s *Shape, shift float64) Figure {
	// The map's scale varies with latitude, so take it in the middle of what can be seen.
	reach := s.reach * w.scale * stretch((max(s.Bound.Min[1], w.Min[1])+min(s.Bound.Max[1], w.Max[1]))/2)
	frame := orb.Bound{Max: w.pixel(w.Max, 0)}.Pad(reach + overhang)
	figure := Figure{ID: s.ID, Kind: s.Kind, Reach: tenths(reach)}
	for _, part := range s.parts {
		line := make(orb.LineString, len(part))
		for i, p := range part {
			line[i] = w.pixel(p, shift)
		}
		for _, piece := range cut(s.Kind, frame, line) {
			if len(piece) > 0 {
				figure.Parts = append(figure.Parts, flatten(piece))
			}
		}
	}
	return figure
}

func cut(kind Kind, frame orb.Bound, line orb.LineString) orb.MultiLineString {
	switch {
	case len(line) == 1 && frame.Contains(line[0]):
		return orb.MultiLineString{line}
	case kind == Polygon:
		return orb.MultiLineString{orb.LineString(clip.Ring(frame, orb.Ring(line)))}
	}
	return clip.LineString(frame, line)
}

func flatten(line orb.LineString) []float32 {
	// The first pass is linear, and leaves little for the second.
	if len(line) > fewPoints {
		line = simplify.DouglasPeucker(precision).LineString(simplify.Radial(planar.Distance, precision).LineString(line))
	}
	flat := make([]float32, 0, 2*len(line))
	for _, p := range line {
		flat = append(flat, tenths(p[0]), tenths(p[1]))
	}
	return flat
}

func tenths(pixels float64) float32 { return float32(math.Round(10*pixels) / 10) }

func (f *Figure) points() (count int) {
	for _, part := range f.Parts {
		count += len(part) / 2
	}
	return count
}
