package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/workload"
	"github.com/tandem-platform/tandem/apps/internal/progress"
	"github.com/tandem-platform/tandem/internal/load"
	"github.com/tandem-platform/tandem/runtime/admin"
)

// Result is what --json prints.
type Result struct {
	workload.Verdict
	ZoneAlerts       uint64       `json:"zone_alerts,omitempty"`
	Scrapes          uint64       `json:"scrapes,omitempty"`
	UpdatesPerSecond int          `json:"updates_per_second"`
	Latency          load.Summary `json:"latency_us"`
	AlertLatency     load.Summary `json:"alert_latency_us"`
	ElapsedMillis    float64      `json:"elapsed_ms"`            // from the end of any warm-up to the last ack
	LongestGapMillis float64      `json:"longest_gap_ms"`        // between acks
	FailoverMillis   *float64     `json:"failover_ms,omitempty"` // the same, after a kill
	EpochChanges     uint64       `json:"epoch_changes"`         // in the processor's pairs, during the load

	// Of the busiest and the largest processor node; zero where the system does not tell.
	ProcessorCores  float64 `json:"processor_cores"`
	ProcessorPeakMB int64   `json:"processor_peak_mb"`

	// Of the processor node that led at the end, in the last shard.
	PrimaryCores  float64      `json:"primary_cores"`
	PrimaryPeakMB int64        `json:"primary_peak_mb"`
	Stages        admin.Stages `json:"stages_us"` // of its batches, since it started

	Intervals []Interval `json:"intervals,omitempty"`

	started time.Time
	elapsed time.Duration
}

// reading is the processor at one moment.
type reading struct {
	epochs    map[string]uint64 // by cluster
	primary   int
	stages    admin.Stages
	peakBytes []int64
	cpu       []time.Duration
}

func (d *demo) inspectProcessor(ctx context.Context) (reading, error) {
	nodes := len(d.system.Processor)
	r := reading{epochs: map[string]uint64{}, peakBytes: make([]int64, nodes), cpu: make([]time.Duration, nodes)}
	for i, node := range d.system.Processor {
		if node.Exited() {
			continue
		}
		status, err := node.Admin.Status(ctx)
		if err != nil {
			return r, err
		}
		if status.Role == admin.Primary {
			r.primary, r.stages = i, status.Stages
		}
		r.epochs[status.Cluster] = max(r.epochs[status.Cluster], status.Epoch)
		r.peakBytes[i], r.cpu[i] = node.Usage()
	}
	return r, nil
}

func (d *demo) result(started time.Time, verdict workload.Verdict, before, after reading) Result {
	run := d.load.Progress()
	cores := func(node int) float64 {
		return math.Round(100*(after.cpu[node]-before.cpu[node]).Seconds()/max(run.LastAck, d.options.Duration).Seconds()) / 100
	}
	r := Result{
		Verdict: verdict, ZoneAlerts: d.zoneAlerts, Scrapes: d.scrapes.Load(),
		UpdatesPerSecond: int(run.Rate()), Latency: d.load.Latency().Summary(), AlertLatency: d.audit.Latency().Summary(),
		LongestGapMillis: float64(run.LongestGap.Microseconds()) / 1000,
		ProcessorPeakMB:  slices.Max(after.peakBytes) / 1e6,
		PrimaryCores:     cores(after.primary), PrimaryPeakMB: after.peakBytes[after.primary] / 1e6, Stages: after.stages, Intervals: d.intervals,
		ElapsedMillis: float64(run.LastAck.Microseconds()) / 1000, started: started, elapsed: run.LastAck,
	}
	for node := range after.cpu {
		r.ProcessorCores = max(r.ProcessorCores, cores(node))
	}
	for cluster, epoch := range after.epochs {
		r.EpochChanges += epoch - before.epochs[cluster]
	}
	if d.options.KillPrimary {
		r.FailoverMillis = &r.LongestGapMillis
	}
	return r
}

func (r Result) print(w io.Writer, asJSON bool, series []load.Series) error {
	if asJSON {
		return json.NewEncoder(w).Encode(r)
	}
	load.WriteTable(w, series...)
	fmt.Fprintf(w, "\nupdates    %s sent, %s processed, %s a second\n", progress.Grouped(r.Sent), progress.Grouped(r.Processed), progress.Grouped(r.UpdatesPerSecond))
	fmt.Fprintf(w, "alerts     %s planned, %s received\n", progress.Grouped(r.AlertsExpected), progress.Grouped(r.AlertsReceived))
	if r.ZoneAlerts > 0 {
		fmt.Fprintf(w, "zones      %s alerts, numbered without a gap\n", progress.Grouped(r.ZoneAlerts))
	}
	if r.FailoverMillis != nil {
		fmt.Fprintf(w, "failover   %.1f ms, the longest gap between acks\n", *r.FailoverMillis)
	}
	if r.ProcessorPeakMB > 0 {
		fmt.Fprintf(w, "processor  %d MB at most, %.2f of a core\n", r.ProcessorPeakMB, r.ProcessorCores)
	}
	for _, i := range r.Intervals {
		fmt.Fprintf(w, "to %5.0fs  %s a second, p50 %d µs, p99 %d µs, %d MB at most, %d MB on disk\n", i.EndSeconds, progress.Grouped(i.UpdatesPerSecond), i.Latency.P50, i.Latency.P99, i.PeakMB, i.DiskMB)
	}
	_, err := fmt.Fprintf(w, "audit      %s lost, %s duplicated\n", progress.Grouped(r.Lost), progress.Grouped(r.Duplicated))
	return err
}

// outputs are the files to save, opened before the run so that a bad path does not waste it.
type outputs struct{ log, plot *os.File }

func createOutputs(options Options) (o outputs, err error) {
	if options.HistogramLog != "" {
		o.log, err = os.Create(options.HistogramLog)
	}
	if options.Plot != "" && err == nil {
		o.plot, err = os.Create(options.Plot)
	}
	if err != nil {
		o.close()
	}
	return o, err
}

func (o outputs) save(r Result, series []load.Series) (err error) {
	if o.log != nil {
		err = errors.Join(load.WriteLog(o.log, r.started, r.elapsed, series...), o.log.Close())
	}
	if o.plot != nil {
		title := fmt.Sprintf("Latency by percentile at %s updates a second", progress.Grouped(r.UpdatesPerSecond))
		err = errors.Join(err, load.WriteSVG(o.plot, title, series...), o.plot.Close())
	}
	return err
}

func (o outputs) close() {
	o.log.Close()
	o.plot.Close()
}
