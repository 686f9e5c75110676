package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/dashboard"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/remote"
	"github.com/tandem-platform/tandem/apps/geofence/internal/serve"
	"github.com/tandem-platform/tandem/apps/geofence/workload"
	"github.com/tandem-platform/tandem/apps/internal/progress"
	"github.com/tandem-platform/tandem/internal/load"
	"github.com/tandem-platform/tandem/runtime/logging"
	"github.com/tandem-platform/tandem/transport/client"
)

// Live is the demo for a viewer: it drives the system that serve runs, and
// audits it as it goes. It is a dashboard.Demo.
type Live struct {
	*serve.Backend

	dir       string
	plan      *workload.Plan
	audit     *workload.Audit
	load      *load.Run
	sender    fleet.FixesSender
	timings   fleet.FixesCaller
	stopwatch remote.Stopwatch
	lastAlert uint64

	sending sync.Mutex // so that a watermark never counts a fix that is not yet with the sender
	source  *workload.Source

	mutex    sync.Mutex
	latest   dashboard.Audit
	killedAt time.Time
}

// StartLive starts the system, and defines the fleet. The context that it returns ends if a part fails.
func StartLive(ctx context.Context, options Options, stderr io.Writer) (_ *Live, _ context.Context, err error) {
	l := &Live{audit: workload.NewAudit(), load: load.NewRun(options.Rate, options.Duration)}
	if l.dir, err = os.MkdirTemp("", "geofence-"); err != nil {
		return nil, nil, err
	}
	fmt.Fprintln(stderr, "starting a master pair, a processor pair, a receiver pair and a recorder pair")
	if l.Backend, ctx, err = serve.Start(ctx, serve.Config{Dir: l.dir, Sync: options.Sync, Log: stderr}); err != nil {
		return nil, nil, errors.Join(err, os.RemoveAll(l.dir))
	}
	l.plan = options.plan(stderr)
	l.source = l.plan.Source(l.audit)
	if err := l.Remote.Load(ctx, l.plan.Definitions()); err != nil {
		return nil, nil, errors.Join(err, l.Close())
	}
	return l, ctx, nil
}

// Close ends every process, and removes their data.
func (l *Live) Close() error { return errors.Join(l.Backend.Close(), os.RemoveAll(l.dir)) }

// Drive sends fixes until ctx or the demo's duration ends, and prints the last
// audit. It fails if any has found something lost or duplicated.
func (l *Live) Drive(ctx context.Context, stdout, stderr io.Writer) (err error) {
	options := client.Options{OnAck: l.load.Acked, Logger: logging.New(stderr, slog.LevelWarn)}
	if l.timings, err = fleet.Fixes.Connect(ctx, l.Addresses.Processor, options); err != nil {
		return err
	}
	defer l.timings.Close()
	if l.sender, err = fleet.Fixes.Dial(ctx, l.Addresses.Processor, options); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	var helpers sync.WaitGroup
	helpers.Go(func() { l.stopwatch.Report(ctx, l.timings) })
	helpers.Go(func() { stop(l.keepAuditing(ctx)) })
	err = l.load.Drive(ctx, l.send(ctx), nil)
	stop(nil)
	helpers.Wait()
	_ = l.sender.Close(ctx) // the system is about to be thrown away

	a := l.Audit()
	fmt.Fprintf(stdout, "%s updates and %s alerts were audited, through %d kills: %s lost, %s duplicated\n",
		progress.Grouped(a.Acked), progress.Grouped(a.AlertsReceived), a.Kills, progress.Grouped(a.Lost), progress.Grouped(a.Duplicated))
	if failure := (workload.Verdict{Lost: a.Lost, Duplicated: a.Duplicated}).Err(); failure != nil {
		return failure
	}
	return err
}

func (l *Live) send(ctx context.Context) func(uint64, time.Time) error {
	return func(_ uint64, due time.Time) error {
		l.sending.Lock()
		defer l.sending.Unlock()
		fix, _ := l.source.Next(due)
		return l.sender.Send(ctx, fix)
	}
}

func (l *Live) watermark() workload.Watermark {
	l.sending.Lock()
	defer l.sending.Unlock()
	return l.source.Watermark()
}

// KillPrimary sends SIGKILL to the processor's primary.
func (l *Live) KillPrimary(ctx context.Context) error {
	const timeout = time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	kill, err := l.AimAtPrimary(ctx)
	if err != nil {
		return err
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.load.TakeGap()
	kill()
	l.killedAt = time.Now()
	l.latest.Kills++
	l.latest.FailoverMillis = 0
	l.latest.LastKill = l.killedAt
	return nil
}
