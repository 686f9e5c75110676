// Package demo drives a simulated fleet through the geofencing system, and
// audits and times it from outside.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/system"
	"github.com/tandem-platform/tandem/apps/load"
)

// Options are the command's flags.
type Options struct {
	Vehicles, Routes int
	Rate             float64
	Duration         time.Duration
	KillPrimary      bool
	Sync             bool
	JSON             bool
	HistogramLog     string
	Plot             string
}

type demo struct {
	options Options
	console *console
	plan    *plan
	audit   *audit
	load    *load.Run
	system  *system.System
}

// Run runs the demo. It fails if anything is lost or duplicated.
func Run(ctx context.Context, options Options, stdout, stderr io.Writer) error {
	d := demo{
		options: options, console: newConsole(stderr), audit: newAudit(),
		plan: newPlan(options.Vehicles, options.Routes), load: load.NewRun(options.Rate, options.Duration),
	}
	outputs, err := createOutputs(options)
	if err != nil {
		return err
	}
	defer outputs.close()
	result, err := d.run(ctx)
	if err != nil {
		return err
	}
	series := []load.Series{{Name: "update-to-ack", Histogram: d.load.Latency()}, {Name: "update-to-alert", Histogram: d.audit.latency}}
	return errors.Join(result.print(stdout, options.JSON, series), outputs.save(result, series), result.err())
}

func (d *demo) run(ctx context.Context) (_ Result, err error) {
	fmt.Fprintln(d.console, "starting a master pair, a processor pair, a gateway and a receiver")
	if d.system, ctx, err = system.Start(ctx, system.Config{Sync: d.options.Sync, Log: d.console, OnAlert: d.audit.receive}); err != nil {
		return Result{}, err
	}
	defer func() { err = errors.Join(err, d.system.Close()) }()

	fmt.Fprintf(d.console, "defining %s vehicles on %s routes\n", grouped(d.options.Vehicles), grouped(d.options.Routes))
	if err := d.system.Define(ctx, d.plan.routes, d.plan.definitions()); err != nil {
		return Result{}, err
	}
	before, err := d.inspectProcessor(ctx)
	if err != nil {
		return Result{}, err
	}
	started := time.Now()
	if err := d.system.SendFixes(ctx, d.load.Acked, func(fixes fleet.FixesSender) error { return d.drive(ctx, fixes) }); err != nil {
		return Result{}, err
	}
	after, err := d.inspectProcessor(ctx)
	if err != nil {
		return Result{}, err
	}
	tally, err := d.system.RollCall(ctx)
	if err != nil {
		return Result{}, err
	}
	return d.result(started, d.audit.verdict(d.load.Progress().Sent, tally), before, after), nil
}

func (d *demo) drive(ctx context.Context, fixes fleet.FixesSender) error {
	var helpers sync.WaitGroup
	defer helpers.Wait()
	driving, stop := context.WithCancel(ctx)
	defer stop()
	helpers.Go(func() { d.showProgress(driving) })
	if d.options.KillPrimary {
		kill, err := d.system.AimAtPrimary(ctx)
		if err != nil {
			return err
		}
		helpers.Go(func() {
			select {
			case <-time.After(d.options.Duration / 2):
				kill()
			case <-ctx.Done():
			}
		})
	}
	var fix fleet.Fix
	return d.load.Drive(ctx, func(i uint64, due time.Time) error {
		if due = due.Round(0); !due.After(fix.At) {
			due = fix.At.Add(time.Nanosecond)
		}
		fix.At = due
		if event := d.plan.fill(&fix, i); event != 0 {
			d.audit.expect(&fix, event)
		}
		return fixes.Send(ctx, &fix)
	}, nil)
}

func (d *demo) showProgress(ctx context.Context) {
	defer d.console.status("")
	ticker, start := time.NewTicker(d.console.interval()), time.Now()
	defer ticker.Stop()
	for previous := uint64(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		progress := d.load.Progress()
		d.console.status(fmt.Sprintf("%5.1fs  sent %s  acked %s  %s/s  alerts %s", time.Since(start).Seconds(), grouped(progress.Sent),
			grouped(progress.Acked), grouped(int(float64(progress.Acked-previous)/d.console.interval().Seconds())), grouped(d.audit.alertsReceived())))
		previous = progress.Acked
	}
}
