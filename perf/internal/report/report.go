// Package report gathers a comparison's runs, and writes them as a table,
// JSON, histogram logs and plots.
package report

import (
	"slices"
	"time"

	"github.com/tandem-platform/tandem/internal/load"
	"github.com/tandem-platform/tandem/perf/internal/trial"
)

// Report is a whole comparison.
type Report struct {
	Started         time.Time `json:"started"`
	Machine         string    `json:"machine"`
	Vehicles        int       `json:"vehicles"`
	Routes          int       `json:"routes"`
	WarmupSeconds   float64   `json:"warmup_s"`
	DurationSeconds float64   `json:"duration_s"`
	Rates           []float64 `json:"rates"`
	Baseline        string    `json:"baseline"` // the system that ratios are to
	Systems         []*System `json:"systems"`
}

// System is one system's part of a report.
type System struct {
	Name      string   `json:"name"`
	Guarantee string   `json:"guarantee"`
	AckMeans  string   `json:"ack_means"`
	Version   string   `json:"version,omitempty"`
	Missing   string   `json:"missing,omitempty"` // why it was not run
	Loads     []*Load  `json:"loads,omitempty"`
	Pen       load.Pen `json:"-"`
}

// Load is a system's runs at one rate.
type Load struct {
	Rate     float64  `json:"rate"`
	Outcome  Outcome  `json:"outcome"`
	Summary  *Summary `json:"summary,omitempty"` // of Runs, if there are any
	Runs     []Run    `json:"runs,omitempty"`
	Failures []string `json:"failures,omitempty"` // of the runs that have no figures

	latency *load.Histogram // to the ack, in all of Runs
}

// Outcome is the verdict on a Load.
type Outcome string

// The outcomes.
const (
	Sustained  Outcome = "sustained"  // it kept up in most runs, and none failed
	Overloaded Outcome = "overloaded" // none failed, but its latency is only the length of a queue
	Failed     Outcome = "failed"     // a run broke down, or raised the wrong alerts
)

// Run is the figures of a run that passed its audit.
type Run struct {
	KeptUp           bool          `json:"kept_up"`
	UpdatesPerSecond float64       `json:"updates_per_second"`
	Latency          load.Summary  `json:"latency_us"`
	AlertsTimed      int64         `json:"alerts_timed,omitempty"`
	AlertLatency     *load.Summary `json:"alert_latency_us,omitempty"`
	Cores            float64       `json:"primary_cores"`
	PeakMB           float64       `json:"primary_peak_mb"`
}

// Summary is the spread of each figure.
type Summary struct {
	UpdatesPerSecond Spread[float64] `json:"updates_per_second"`
	P50              Spread[float64] `json:"p50_us"`
	P99              Spread[float64] `json:"p99_us"`
	Cores            Spread[float64] `json:"primary_cores"`
	PeakMB           Spread[float64] `json:"primary_peak_mb"`
}

// Add records a run.
func (s *System) Add(t trial.Trial, result trial.Result) Run {
	run := Run{
		KeptUp: t.KeptUp(result), UpdatesPerSecond: result.Rate(), Latency: result.AckLatency.Summary(),
		Cores: result.Cores, PeakMB: float64(result.PeakBytes) / 1e6,
	}
	if alerts := result.AlertLatency; alerts != nil && alerts.Count() > 0 {
		run.AlertsTimed, run.AlertLatency = alerts.Count(), new(alerts.Summary())
	}
	l := s.ensureLoad(t.Rate)
	l.Runs = append(l.Runs, run)
	l.latency.Add(result.AckLatency)
	l.Summary = &Summary{
		UpdatesPerSecond: SpreadOf(l.Runs, func(r Run) float64 { return r.UpdatesPerSecond }),
		P50:              SpreadOf(l.Runs, func(r Run) float64 { return float64(r.Latency.P50) }),
		P99:              SpreadOf(l.Runs, func(r Run) float64 { return float64(r.Latency.P99) }),
		Cores:            SpreadOf(l.Runs, func(r Run) float64 { return r.Cores }),
		PeakMB:           SpreadOf(l.Runs, func(r Run) float64 { return r.PeakMB }),
	}
	l.judge()
	return run
}

// AddFailure records a run that has no figures.
func (s *System) AddFailure(rate float64, err error) {
	l := s.ensureLoad(rate)
	l.Failures = append(l.Failures, err.Error())
	l.judge()
}

// loadAt returns nil if the system has had no run at that rate.
func (s *System) loadAt(rate float64) *Load {
	if i := slices.IndexFunc(s.Loads, func(l *Load) bool { return l.Rate == rate }); i >= 0 {
		return s.Loads[i]
	}
	return nil
}

func (s *System) ensureLoad(rate float64) *Load {
	if s.loadAt(rate) == nil {
		s.Loads = append(s.Loads, &Load{Rate: rate, latency: load.NewHistogram()})
	}
	return s.loadAt(rate)
}

func (l *Load) judge() {
	switch {
	case len(l.Failures) > 0:
		l.Outcome = Failed
	case 2*l.fellBehind() >= len(l.Runs):
		l.Outcome = Overloaded
	default:
		l.Outcome = Sustained
	}
}

func (l *Load) fellBehind() (runs int) {
	for _, run := range l.Runs {
		if !run.KeptUp {
			runs++
		}
	}
	return runs
}

// hasLatency reports whether a load's latencies are the system's own. Flat
// out, or overloaded, they only reflect how many updates may be unacked.
func (l *Load) hasLatency() bool {
	return l != nil && l.Rate != trial.FlatOut && 2*l.fellBehind() < len(l.Runs)
}

// Failures returns how many runs failed.
func (r *Report) Failures() (runs int) {
	for _, s := range r.Systems {
		for _, l := range s.Loads {
			runs += len(l.Failures)
		}
	}
	return runs
}
