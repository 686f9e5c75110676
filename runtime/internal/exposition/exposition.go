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
	order := func(a, b Series) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Labels, b.Labels)) }
	var begun string
	for _, series := range slices.SortedFunc(maps.Keys(values), order) {
		if series.Name != begun {
			begun = series.Name
			p.Begin(kind, series.Name, series.Help)
		}
		p.Value(values[series], series.Labels)
	}
}
