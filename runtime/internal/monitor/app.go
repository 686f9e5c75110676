package monitor

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tandem-platform/tandem/internal/promtext"
	"github.com/tandem-platform/tandem/runtime/internal/exposition"
	"github.com/tandem-platform/tandem/runtime/internal/meter"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

func writeApp(p *promtext.Page, app *meter.App) {
	p.Begin(promtext.Counter, "tandem_handled_total", "Runs of handlers, by message and outcome.")
	eachEnding(app, false, func(m *txn.Meter, how txn.Ending, labels string) { p.Value(float64(m.Counts[how]), labels) })
	p.Begin(promtext.Histogram, "tandem_handler_duration_seconds", "Time that a sample of those runs took.")
	eachEnding(app, false, func(m *txn.Meter, how txn.Ending, labels string) { writeHistogram(p, &m.Times[how], labels) })
	p.Begin(promtext.Histogram, "tandem_effect_duration_seconds", "Time that the attempts of effects took, by message and outcome.")
	eachEnding(app, true, func(m *txn.Meter, how txn.Ending, labels string) { writeHistogram(p, &m.Times[how], labels) })
	exposition.Write(p, promtext.Counter, app.Counters)
	exposition.WriteHistograms(p, app.Histograms)
}

// eachEnding visits, in order, the endings that the handlers have had, or the effects.
func eachEnding(app *meter.App, ofEffects bool, visit func(m *txn.Meter, how txn.Ending, labels string)) {
	byMessage := func(a, b txn.MeterName) int { return cmp.Compare(a.Message, b.Message) }
	for _, name := range slices.SortedFunc(maps.Keys(app.Meters), byMessage) {
		m := app.Meters[name]
		for i, count := range m.Counts {
			if how := txn.Ending(i); count > 0 && name.IsEffect == ofEffects {
				visit(m, how, promtext.Label("message", name.Message)+","+promtext.Label("outcome", how.String()))
			}
		}
	}
}
