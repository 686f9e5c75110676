// Package exposition names an app's own metrics, and writes them for a scrape.
package exposition

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tandem-platform/tandem/internal/promtext"
)

// Series names one of an app's own values.
type Series struct {
	Name, Help string
	Labels     string // each from promtext.Label, joined by commas
}

// Write writes an app's metrics of one kind.
func Write(p *promtext.Page, kind promtext.Kind, values map[Series]float64) {
	each(p, kind, values, func(labels string, value float64) { p.Value(value, labels) })
}

func each[V any](p *promtext.Page, kind promtext.Kind, values map[Series]V, write func(labels string, value V)) {
	order := func(a, b Series) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Labels, b.Labels)) }
	var begun string
	for _, series := range slices.SortedFunc(maps.Keys(values), order) {
		if series.Name != begun {
			begun = series.Name
			p.Begin(kind, series.Name, series.Help)
		}
		write(series.Labels, values[series])
	}
}

// Histogram is the readings of one of an app's own histograms.
type Histogram struct {
	Bounds []float64
	Counts []uint64 // one for each bound, and one for the rest
	Sum    float64
}

// Plus returns the sum of two readings. If their buckets differ, it returns the later.
func (h Histogram) Plus(later Histogram) Histogram {
	if !slices.Equal(h.Bounds, later.Bounds) {
		return later
	}
	sum := Histogram{h.Bounds, slices.Clone(later.Counts), h.Sum + later.Sum}
	for i, count := range h.Counts {
		sum.Counts[i] += count
	}
	return sum
}

// WriteHistograms writes an app's histograms.
func WriteHistograms(p *promtext.Page, histograms map[Series]Histogram) {
	each(p, promtext.Histogram, histograms, func(labels string, h Histogram) {
		p.Histogram(promtext.BucketsUpTo(h.Bounds), h.Counts, h.Sum, labels)
	})
}
