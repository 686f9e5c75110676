package app

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/internal/promtext"
	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/runtime/internal/exposition"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

const maxSeries = 1000

// Metrics holds an app's own metrics, which its node serves at /metrics. Declare them all in the
// function that makes the handlers, and combine the two with [Join]:
//
//	metrics := new(app.Metrics)
//	shop := &Shop{refunds: metrics.Counter("shop_refunds_total", "Refunds paid.")}
//	return app.Join(shop, metrics)
//
// A mistake in a declaration keeps the node from starting.
type Metrics struct {
	series     []exposition.Series
	counters   []*txn.Counter
	gauges     []txn.Gauge
	histograms []*txn.Histogram
	err        error
}

// Label is a Prometheus label. It tells apart metrics that have the same name.
type Label struct{ Name, Value string }

// Counter counts events in this process. It is not part of the state, so it is neither replicated nor
// undone. The node adds up the counters from every call of the function that makes the handlers, so the
// value that it serves never falls.
type Counter struct{ counter txn.Counter }

// Add adds n at once, even if the handler goes on to fail. Any goroutine may call it.
func (c *Counter) Add(n uint64) { c.counter.Count.Add(n) }

// Counter declares a counter, whose name ends in _total.
func (m *Metrics) Counter(name, help string, labels ...Label) *Counter {
	c := new(Counter)
	c.counter.Series = m.declare(promtext.Counter, name, help, labels)
	m.counters = append(m.counters, &c.counter)
	return c
}

// Gauge declares a gauge. At each scrape of a primary or a backup, read runs
// between two handlers, so it may use the state and the handlers' fields
// without a lock. Messages wait for it. Whatever it changes through tx is undone.
func (m *Metrics) Gauge(name, help string, read func(tx *Tx) float64, labels ...Label) {
	m.gauges = append(m.gauges, txn.Gauge{
		Series: m.declare(promtext.Gauge, name, help, labels),
		Read:   func(tx *txn.Tx) float64 { return read((*Tx)(tx)) },
	})
}

// Histogram counts values by size. Like a [Counter], it is not part of the state.
type Histogram struct{ histogram *txn.Histogram }

// Observe counts a value at once, unless it is NaN. Any goroutine may call it.
func (h *Histogram) Observe(value float64) {
	if !math.IsNaN(value) {
		h.histogram.Observe(value)
	}
}

// Histogram declares a histogram. bounds are the upper bounds of up to 64 buckets, in ascending order.
func (m *Metrics) Histogram(name, help string, bounds []float64, labels ...Label) *Histogram {
	const maxBuckets = 64
	h := txn.NewHistogram(m.declare(promtext.Histogram, name, help, labels), slices.Clone(bounds))
	m.histograms = append(m.histograms, h)
	ascends := slices.IsSorted(bounds) && len(slices.Compact(slices.Clone(bounds))) == len(bounds)
	finite := !slices.ContainsFunc(bounds, func(bound float64) bool { return math.IsNaN(bound) || math.IsInf(bound, 0) })
	switch {
	case m.err != nil:
	case len(bounds) == 0 || len(bounds) > maxBuckets || !ascends || !finite:
		m.err = fmt.Errorf("metric %q: it needs 1 to %d finite bounds, in ascending order", name, maxBuckets)
	case slices.ContainsFunc(labels, func(label Label) bool { return label.Name == "le" }):
		m.err = fmt.Errorf("metric %q: the label le is for its buckets", name)
	}
	return &Histogram{h}
}

// Bind lets Join take the metrics.
func (m *Metrics) Bind() glue.Binding {
	return glue.Binding{Err: m.err, Derive: []func(*glue.State){func(s *glue.State) {
		s.Counters, s.Gauges = append(s.Counters, m.counters...), append(s.Gauges, m.gauges...)
		s.Histograms = append(s.Histograms, m.histograms...)
	}}}
}

func (m *Metrics) declare(kind promtext.Kind, name, help string, labels []Label) exposition.Series {
	written, err := writeLabels(labels)
	series := exposition.Series{Name: name, Help: help, Labels: written}
	if err == nil {
		err = cmp.Or(checkSeries(kind, series), checkAmong(m.series, series))
	}
	if err != nil && m.err == nil {
		m.err = fmt.Errorf("metric %q: %w", name, err)
	}
	m.series = append(m.series, series)
	return series
}

func checkSeries(kind promtext.Kind, s exposition.Series) error {
	prefix, _, _ := strings.Cut(s.Name, "_")
	switch {
	case !isMetricName(s.Name):
		return errors.New("a name is letters, digits and underscores, and starts with a letter")
	case prefix == "tandem" || prefix == "go" || prefix == "process":
		return fmt.Errorf("names that start with %s_ are the runtime's", prefix)
	case strings.HasSuffix(s.Name, "_total") != (kind == promtext.Counter):
		return errors.New("a counter's name ends in _total, and a histogram's or a gauge's does not")
	case strings.TrimSpace(s.Help) == "":
		return errors.New("it needs a line of help")
	}
	return nil
}

func checkAmong(earlier []exposition.Series, s exposition.Series) error {
	switch {
	case len(earlier) >= maxSeries:
		return fmt.Errorf("an app may declare %d metrics, counting each set of labels", maxSeries)
	case slices.Contains(earlier, s):
		return errors.New("it is declared twice with the same labels")
	case slices.ContainsFunc(earlier, func(other exposition.Series) bool { return other.Name == s.Name && other.Help != s.Help }):
		return errors.New("it is declared twice with different help")
	}
	return nil
}

// checkJoinedMetrics finds the mistakes that no one Metrics can see.
func checkJoinedMetrics(parts joined) error {
	all := seriesOf(parts)
	for i, s := range all {
		if err := checkAmong(all[:i], s); err != nil {
			return fmt.Errorf("metric %q: %w", s.Name, err)
		}
	}
	return nil
}

func seriesOf(parts joined) (all []exposition.Series) {
	for _, part := range parts {
		switch part := part.(type) {
		case *Metrics:
			all = append(all, part.series...)
		case joined:
			all = append(all, seriesOf(part)...)
		}
	}
	return all
}

func writeLabels(labels []Label) (string, error) {
	var written []string
	for i, label := range labels {
		if !isMetricName(label.Name) {
			return "", fmt.Errorf("label %q: a name is letters, digits and underscores, and starts with a letter", label.Name)
		} else if slices.ContainsFunc(labels[:i], func(earlier Label) bool { return earlier.Name == label.Name }) {
			return "", fmt.Errorf("label %q is given twice", label.Name)
		}
		written = append(written, promtext.Label(label.Name, label.Value))
	}
	slices.Sort(written)
	return strings.Join(written, ","), nil
}

func isMetricName(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return strings.IndexAny(name, letters) == 0 && strings.Trim(name, letters+"0123456789_") == ""
}
