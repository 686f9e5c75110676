// Package promtext writes metrics in Prometheus's text format.
//
// It stands in for a library because Prometheus's own adds megabytes to every
// app, and the light ones cannot write HELP. promtool checks its output.
package promtext

import (
	"strconv"
	"strings"
	"time"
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

// Buckets are the labels of a histogram's buckets.
type Buckets []string

// NewBuckets takes the upper bound of each bucket but the last, which has none.
func NewBuckets(bounds []time.Duration) Buckets {
	var seconds []float64
	for _, bound := range bounds {
		seconds = append(seconds, bound.Seconds())
	}
	return BucketsUpTo(seconds)
}

// BucketsUpTo is NewBuckets for any unit.
func BucketsUpTo(bounds []float64) (labels Buckets) {
	for _, bound := range bounds {
		labels = append(labels, Label("le", strconv.FormatFloat(bound, 'g', -1, 64)))
	}
	return append(labels, `le="+Inf"`)
}

// Histogram writes one of the current metric's histograms, from the count in
// each bucket and the sum of the times. The label may be empty.
func (p *Page) Histogram(buckets Buckets, counts []uint64, seconds float64, label string) {
	var total uint64
	for i, count := range counts {
		total += count
		p.line("_bucket", float64(total), label, buckets[i])
	}
	p.line("_sum", seconds, label)
	p.line("_count", float64(total), label)
}
