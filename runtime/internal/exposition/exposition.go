// Package exposition writes metrics in Prometheus's text format.
//
// It stands in for a library because Prometheus's own adds megabytes to every
// app, and the light ones cannot write HELP. promtool checks its output.
package exposition

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/runtime/admin"
)

// ContentType names the format and its version.
const ContentType = "text/plain; version=0.0.4; charset=utf-8"

// Kind is the type of a metric.
type Kind string

// The kinds.
const (
	Counter   Kind = "counter"
	Gauge     Kind = "gauge"
	Histogram Kind = "histogram"
)

// Series names one of an app's own values.
type Series struct {
	Name, Help string
	Labels     string // each from Label, joined by commas
}

var (
	helpEscaper  = strings.NewReplacer(`\`, `\\`, "\n", `\n`)
	labelEscaper = strings.NewReplacer(`\`, `\\`, "\n", `\n`, `"`, `\"`)
)

// Label returns a label as it is written. Its value may be any text.
func Label(name, value string) string {
	return name + `="` + labelEscaper.Replace(strings.ToValidUTF8(value, "?")) + `"`
}

// Page is the answer to a scrape. It allocates little besides Text, which its user may reuse.
type Page struct {
	Text []byte
	name string // of the metric being written
}

func (p *Page) write(parts ...string) {
	for _, part := range parts {
		p.Text = append(p.Text, part...)
	}
}

// Begin starts a metric, whose values follow.
func (p *Page) Begin(kind Kind, name, help string) {
	p.name = name
	p.write("# HELP ", name, " ", helpEscaper.Replace(strings.ToValidUTF8(help, "?")), "\n# TYPE ", name, " ", string(kind), "\n")
}

// Value writes one of the current metric's values.
func (p *Page) Value(value float64, labels ...string) { p.line("", value, labels...) }

func (p *Page) line(suffix string, value float64, labels ...string) {
	p.write(p.name, suffix)
	separator := "{"
	for _, label := range labels {
		if label != "" {
			p.write(separator, label)
			separator = ","
		}
	}
	if separator != "{" {
		p.write("}")
	}
	p.Text = append(strconv.AppendFloat(append(p.Text, ' '), value, 'f', -1, 64), '\n')
}

// Counter writes a counter that has no labels.
func (p *Page) Counter(name, help string, count uint64) {
	p.Begin(Counter, name, help)
	p.Value(float64(count))
}

// Gauge writes a gauge that has no labels.
func (p *Page) Gauge(name, help string, value float64) {
	p.Begin(Gauge, name, help)
	p.Value(value)
}

var bucketLabels = labelBuckets(admin.Bounds())

func labelBuckets(bounds []time.Duration) (labels []string) {
	for _, bound := range bounds {
		labels = append(labels, `le="`+strconv.FormatFloat(bound.Seconds(), 'g', -1, 64)+`"`)
	}
	return append(labels, `le="+Inf"`)
}

// Histogram writes one of the current metric's histograms. The label may be empty.
func (p *Page) Histogram(h *admin.Histogram, label string) {
	var count uint64
	for i, inBucket := range h.Buckets {
		count += inBucket
		p.line("_bucket", float64(count), label, bucketLabels[i])
	}
	p.line("_sum", h.Seconds, label)
	p.line("_count", float64(count), label)
}

// All writes an app's metrics of one kind.
func (p *Page) All(kind Kind, values map[Series]float64) {
	order := func(a, b Series) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Labels, b.Labels)) }
	for _, series := range slices.SortedFunc(maps.Keys(values), order) {
		if series.Name != p.name {
			p.Begin(kind, series.Name, series.Help)
		}
		p.Value(values[series], series.Labels)
	}
}
