package apptest

import (
	"fmt"

	"github.com/tandem-platform/tandem/runtime/internal/exposition"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

// Metric returns the value of one of the app's own metrics on the current primary, summed over the
// shards. Write the name as it appears at /metrics, with its labels sorted by name:
// `bids_total{outcome="taken"}`.
func (a *App) Metric(name string) float64 {
	a.t.Helper()
	values := map[exposition.Series]float64{}
	counted := map[*txn.Counter]bool{} // a counter that outlasts its state is shared by all the shards
	for _, p := range a.reach {
		gauges := map[exposition.Series]float64{}
		p.primary.ReadGauges(a.now, gauges)
		for series, value := range gauges {
			values[series] += value
		}
		for _, counter := range p.primary.State().Counters {
			if !counted[counter] {
				counted[counter] = true
				values[counter.Series] += float64(counter.Count.Load())
			}
		}
	}
	for series, value := range values {
		if series.Labels == "" && name == series.Name || name == series.Name+"{"+series.Labels+"}" {
			return value
		}
	}
	a.must(fmt.Errorf("the app has no metric %s", name))
	return 0
}
