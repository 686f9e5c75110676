package meter

import (
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/exposition"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

// App is the counts that depend on the app: its own metrics, and the runs of its handlers and effects.
type App struct {
	Counters   map[exposition.Series]float64
	Histograms map[exposition.Series]exposition.Histogram
	Meters     map[txn.MeterName]*txn.Meter
}

func (a *App) absorb(e *engine.Engine) {
	a.prepare()
	for _, counter := range e.State().Counters {
		a.Counters[counter.Series] += float64(counter.Take())
	}
	for _, histogram := range e.State().Histograms {
		a.Histograms[histogram.Series] = a.Histograms[histogram.Series].Plus(histogram.Take())
	}
	for name, meter := range e.Meters() {
		if meter.Counts != (txn.Meter{}).Counts || a.Meters[name] == nil {
			a.addMeter(name, meter)
			*meter = txn.Meter{}
		}
	}
}

// Add adds other counts to these, and keeps none of their memory that may change.
func (a *App) Add(more App) {
	a.prepare()
	for series, count := range more.Counters {
		a.Counters[series] += count
	}
	for series, histogram := range more.Histograms {
		a.Histograms[series] = a.Histograms[series].Plus(histogram)
	}
	for name, meter := range more.Meters {
		a.addMeter(name, meter)
	}
}

func (a *App) prepare() {
	if a.Counters == nil {
		*a = App{map[exposition.Series]float64{}, map[exposition.Series]exposition.Histogram{}, map[txn.MeterName]*txn.Meter{}}
	}
}

func (a *App) addMeter(name txn.MeterName, more *txn.Meter) {
	if a.Meters[name] == nil {
		a.Meters[name] = new(txn.Meter)
	}
	a.Meters[name].Add(more)
}
