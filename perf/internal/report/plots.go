package report

import (
	"math"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/internal/load"
	"github.com/tandem-platform/tandem/perf/internal/trial"
)

// percentilePlot pools each system's runs at a rate, and leaves out those that did not sustain it.
func (r *Report) percentilePlot(rate float64) load.Plot {
	var lines []load.Line
	for _, s := range r.Systems {
		if l := s.loadAt(rate); l.hasLatency() {
			lines = append(lines, load.Line{Name: s.Name, Pen: s.Pen, Points: l.latency.Percentiles()})
		}
	}
	return load.PercentilePlot("Latency to the ack, at "+LoadName(rate), lines)
}

// loadPlot has each system's median p99 at each rate that it sustained.
func (r *Report) loadPlot() load.Plot {
	plot := load.Plot{Title: "p99 latency to the ack, at each load that was sustained", XLabel: "updates a second", Dots: true}
	rates := slices.DeleteFunc(slices.Sorted(slices.Values(r.Rates)), func(rate float64) bool { return rate == trial.FlatOut })
	if len(rates) == 0 {
		return plot
	}
	const margin = 0.15 // of a power of ten
	low, high := math.Log10(rates[0])-margin, math.Log10(rates[len(rates)-1])+margin
	for _, rate := range rates {
		plot.Ticks = append(plot.Ticks, load.Tick{X: (math.Log10(rate) - low) / (high - low), Label: grouped(rate)})
	}
	for _, s := range r.Systems {
		line := load.Line{Name: s.Name, Pen: s.Pen}
		for i, rate := range rates {
			if l := s.loadAt(rate); l.hasLatency() {
				line.Points = append(line.Points, load.Point{X: plot.Ticks[i].X, Latency: time.Duration(l.Summary.P99.Median) * time.Microsecond})
			}
		}
		if len(line.Points) > 0 {
			plot.Lines = append(plot.Lines, line)
		}
	}
	return plot
}
