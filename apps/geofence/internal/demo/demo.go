// Package demo drives a simulated fleet through the geofencing system, and
// audits and times it from outside.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/report"
	"github.com/tandem-platform/tandem/apps/geofence/internal/system"
	"github.com/tandem-platform/tandem/apps/geofence/workload"
	"github.com/tandem-platform/tandem/apps/internal/progress"
	"github.com/tandem-platform/tandem/internal/load"
	"github.com/tandem-platform/tandem/internal/pace"
)

// Options are the command's flags.
type Options struct {
	system.Topology
	Vehicles, Routes int
	Zones            int
	Rate             float64
	Warmup, Duration time.Duration
	Interval         time.Duration
	Connections      int
	Interleave       bool
	KillPrimary      bool
	Sync, Alone      bool
	Direct, TLS      bool
	Tracks           bool
	Scrape           time.Duration
	JSON             bool
	HistogramLog     string
	Plot             string
}

func (o Options) plan(log io.Writer) *workload.Plan {
	fmt.Fprintf(log, "defining %s vehicles, %s routes and %s zones\n", progress.Grouped(o.Vehicles), progress.Grouped(o.Routes), progress.Grouped(o.Zones))
	return workload.NewPlan(o.Vehicles, o.Routes).WithZones(o.Zones)
}

type demo struct {
	options Options
	console *progress.Console
	audit   *workload.Audit
	source  *workload.Source
	load    *load.Run
	system  *system.System

	intervals  []Interval
	zoneAlerts uint64
	scrapes    atomic.Uint64
}

// Run runs the demo. It fails if anything is lost or duplicated.
func Run(ctx context.Context, options Options, stdout, stderr io.Writer) error {
	d := demo{options: options, console: progress.New(stderr), audit: workload.NewAudit(), load: load.NewRun(options.Rate, options.Duration)}
	outputs, err := createOutputs(options)
	if err != nil {
		return err
	}
	defer outputs.close()
	result, err := d.run(ctx)
	if err != nil {
		return err
	}
	series := []load.Series{{Name: workload.AckSeries, Histogram: d.load.Latency()}, {Name: workload.AlertSeries, Histogram: d.audit.Latency()}}
	return errors.Join(result.print(stdout, options.JSON, series), outputs.save(result, series), result.Err())
}

func (d *demo) run(ctx context.Context) (_ Result, err error) {
	processor := "a processor pair"
	if d.options.Alone {
		processor = "a processor alone"
	} else if d.options.Shards > 1 {
		processor = fmt.Sprint(d.options.Shards, " processor pairs")
	}
	if !d.options.IsDirect() {
		processor += ", which a broker feeds,"
	} else if !d.options.Direct {
		processor += ", a gateway"
	}
	fmt.Fprintf(d.console, "starting a master pair, %s and a printer of alerts\n", processor)
	if d.system, ctx, err = system.Start(ctx, system.Config{Topology: d.options.Topology, Sync: d.options.Sync, Alone: d.options.Alone, Direct: d.options.Direct, TLS: d.options.TLS, Tracks: d.options.Tracks, Log: d.console, OnAlert: d.receive}); err != nil {
		return Result{}, err
	}
	defer func() { err = errors.Join(err, d.system.Close()) }()

	plan := d.options.plan(d.console)
	d.source = plan.Source(d.audit)
	if err := d.system.Define(ctx, plan.Definitions()); err != nil {
		return Result{}, err
	}
	if err := d.warmUp(ctx); err != nil {
		return Result{}, err
	}
	before, err := d.inspectProcessor(ctx)
	if err != nil {
		return Result{}, err
	}
	started := time.Now()
	if err := d.offer(ctx, d.load, d.accompany); err != nil {
		return Result{}, err
	}
	after, err := d.inspectProcessor(ctx)
	if err != nil {
		return Result{}, err
	}
	totals, err := d.system.FinalTotals(ctx)
	if err != nil {
		return Result{}, err
	}
	return d.result(started, d.audit.Verdict(d.source.Count(), totals.Fixes, totals.Ignored.Total()), before, after), nil
}

func (d *demo) receive(alert report.Alert) error {
	if isPlanned(alert) {
		d.audit.Receive(alert.Vehicle, alert.Event, alert.Time)
	} else {
		d.zoneAlerts++ // not planned; their numbers show that none is lost or repeated
	}
	return nil
}

func isPlanned(alert report.Alert) bool {
	return alert.Event == workload.LeftRoute.String() || alert.Event == workload.Returned.String()
}

func (d *demo) warmUp(ctx context.Context) error {
	unescorted := func(_ context.Context, drive func() error) error { return drive() }
	for _, run := range workload.Warmup(d.options.Vehicles, d.options.Rate, d.options.Warmup) {
		if err := d.offer(ctx, run, unescorted); err != nil {
			return err
		}
	}
	d.audit.StartTiming()
	return nil
}

// accompany shows the load's progress, and kills the primary halfway if it is to.
func (d *demo) accompany(ctx context.Context, drive func() error) error {
	var helpers sync.WaitGroup
	defer helpers.Wait()
	driving, stop := context.WithCancel(ctx)
	defer stop()
	defer d.console.Watch(d.status())()
	for _, node := range d.system.Processor {
		if d.options.Scrape > 0 {
			helpers.Go(func() { d.scrape(driving, node.Admin) })
		}
	}
	if d.options.Interval > 0 {
		helpers.Go(func() { d.watchIntervals(driving) })
	}
	if d.options.KillPrimary {
		kill, err := d.system.AimAtPrimary(ctx)
		if err != nil {
			return err
		}
		helpers.Go(func() {
			if pace.Sleep(ctx, d.options.Duration/2) == nil {
				kill()
			}
		})
	}
	resharded := make(chan error, 1)
	helpers.Go(func() { resharded <- d.reshard(ctx) })
	return errors.Join(drive(), <-resharded)
}

// reshard grows the processor a quarter of the way through, if it is to.
func (d *demo) reshard(ctx context.Context) error {
	if d.options.Reshard != 0 && pace.Sleep(ctx, d.options.Duration/4) == nil {
		return d.system.Reshard(ctx)
	}
	return nil
}

// status returns what makes the line of progress.
func (d *demo) status() func() string {
	start := time.Now()
	then, ackedThen := start, uint64(0)
	return func() string {
		now, p := time.Now(), d.load.Progress()
		rate := int(float64(p.Acked-ackedThen) / now.Sub(then).Seconds())
		then, ackedThen = now, p.Acked
		return fmt.Sprintf("%5.1fs  sent %s  acked %s  %s/s  alerts %s", now.Sub(start).Seconds(),
			progress.Grouped(p.Sent), progress.Grouped(p.Acked), progress.Grouped(rate), progress.Grouped(d.audit.Received()))
	}
}
