package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/workload"
	"github.com/tandem-platform/tandem/internal/load"
	"github.com/tandem-platform/tandem/perf/internal/trial"
)

// WriteJSON writes the report as one object.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// Save writes the table, the JSON and the plots in a folder.
func (r *Report) Save(dir string) error {
	plots := map[string]load.Plot{"p99-by-load.svg": r.loadPlot()}
	for _, rate := range r.Rates {
		plots["percentiles-"+rateSlug(rate)+".svg"] = r.percentilePlot(rate)
	}
	err := errors.Join(save(dir, "table.txt", r.WriteTable), save(dir, "results.json", r.WriteJSON))
	for name, plot := range plots {
		if len(plot.Lines) > 0 {
			err = errors.Join(err, save(dir, name, plot.WriteSVG))
		}
	}
	return err
}

// RunName names a run's files. Runs count from 1.
func RunName(system string, rate float64, run int) string {
	return fmt.Sprintf("%s-%s-%d", system, rateSlug(rate), run)
}

// SaveLatencies writes a run's histograms in a folder, as NAME.hlog.
func SaveLatencies(dir, name string, started time.Time, result trial.Result) error {
	series := []load.Series{{Name: workload.AckSeries, Histogram: result.AckLatency}}
	if result.AlertLatency != nil {
		series = append(series, load.Series{Name: workload.AlertSeries, Histogram: result.AlertLatency})
	}
	return save(dir, name+".hlog", func(w io.Writer) error { return load.WriteLog(w, started, result.Elapsed, series...) })
}

func rateSlug(rate float64) string {
	if rate == trial.FlatOut {
		return "flat-out"
	}
	return fmt.Sprintf("at-%.0f", rate)
}

func save(dir, name string, write func(io.Writer) error) error {
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name), content.Bytes(), 0o666)
}
