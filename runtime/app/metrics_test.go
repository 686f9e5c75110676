package app_test

import (
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/runtime/app"
)

func TestAMistakeInAMetricKeepsTheNodeFromStarting(t *testing.T) {
	a, b := app.Label{Name: "a", Value: "1"}, app.Label{Name: "b", Value: "2"}
	for want, declare := range map[string]func(*app.Metrics){
		`"my-orders_total": a name is letters`: func(m *app.Metrics) { m.Counter("my-orders_total", "Orders.") },
		`"": a name is letters`:                func(m *app.Metrics) { m.Gauge("", "Orders.", nil) },
		"start with go_ are the runtime's":     func(m *app.Metrics) { m.Gauge("go_orders", "Orders.", nil) },
		"a counter's name ends in _total":      func(m *app.Metrics) { m.Counter("orders", "Orders.") },
		"a gauge's does not":                   func(m *app.Metrics) { m.Gauge("orders_total", "Orders.", nil) },
		"in ascending order":                   func(m *app.Metrics) { m.Histogram("sizes", "Sizes.", []float64{2, 1}) },
		"le is for its buckets":                func(m *app.Metrics) { m.Histogram("sizes", "Sizes.", []float64{1}, app.Label{Name: "le"}) },
		"a line of help":                       func(m *app.Metrics) { m.Counter("orders_total", " ") },
		`label "__name__"`:                     func(m *app.Metrics) { m.Counter("orders_total", "Orders.", app.Label{Name: "__name__"}) },
		`label "a" is given twice`:             func(m *app.Metrics) { m.Counter("orders_total", "Orders.", a, a) },
		"twice with the same labels":           func(m *app.Metrics) { m.Counter("n_total", "N.", a, b); m.Counter("n_total", "N.", b, a) },
		"twice with different help":            func(m *app.Metrics) { m.Counter("n_total", "N.", a); m.Counter("n_total", "M.", b) },
		`"n1000_total": an app may declare 1000`: func(m *app.Metrics) {
			for i := range 1001 {
				m.Counter("n"+strconv.Itoa(i)+"_total", "N.")
			}
		},
	} {
		metrics := new(app.Metrics)
		declare(metrics)
		newApp := func() app.Handlers { return app.Join(ledger.NewKeeper(), metrics) }
		if err := app.Run(t.Context(), newApp, []string{"--data", t.TempDir(), "--listen", ":0"}, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %s", err, want)
		}
	}
}

func TestAMetricMayNotBeRepeatedInAnotherPart(t *testing.T) {
	first, second := new(app.Metrics), new(app.Metrics)
	first.Counter("orders_total", "Orders.")
	second.Counter("orders_total", "Orders taken.")
	err := app.Join(app.Join(ledger.NewKeeper(), first), second).Bind().Err
	if want := `"orders_total": it is declared twice`; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %s", err, want)
	}
}
