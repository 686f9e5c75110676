package apptest

import (
	"fmt"

	"github.com/tandem-platform/tandem/runtime/internal/exposition"
)

// Metric returns one of the app's own metrics, as the present primary has it.
// It is named as at /metrics, with any labels in order: `bids_total{outcome="taken"}`.
func (a *App) Metric(name string) float64 {
	a.t.Helper()
	values := map[exposition.Series]float64{}
	a.primary.ReadGauges(a.now, values)
	for _, counter := range a.primary.OwnCounters() {
		values[counter.Series] = float64(counter.Count.Load())
	}
	for series, value := range values {
		if series.Labels == "" && name == series.Name || name == series.Name+"{"+series.Labels+"}" {
			return value
		}
	}
	a.must(fmt.Errorf("the app has no metric %s", name))
	return 0
}
