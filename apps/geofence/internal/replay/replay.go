// Package replay sends recorded positions through the geofencing system, and
// prints the alerts.
package replay

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/remote"
	"github.com/tandem-platform/tandem/apps/geofence/internal/report"
	"github.com/tandem-platform/tandem/apps/geofence/internal/system"
	"github.com/tandem-platform/tandem/apps/internal/parts"
	"github.com/tandem-platform/tandem/apps/internal/progress"
	"github.com/tandem-platform/tandem/internal/timetext"
)

// Options are the command's flags, checked.
type Options struct {
	Positions, Routes, Zones string

	Route    fleet.RouteRule // for what a route's own properties leave out
	Zone     fleet.ZoneRule
	Settings fleet.Settings

	Columns     parts.Choices
	Vehicle     string
	DateOrder   timetext.DateOrder
	TimeZone    *time.Location
	Topology    system.Topology
	KillPrimary bool
	Data        string
}

// Run replays the files.
func Run(ctx context.Context, options Options, stdin io.Reader, stdout, stderr io.Writer) (err error) {
	console := progress.New(stderr)
	in := newInput(options, console)
	defer in.fixes.Close()
	p := player{input: in, out: csv.NewWriter(console.Beside(stdout))}
	defer func() { err = errors.Join(err, p.stop()) }()
	if options.Data == "" { // a file that is refused must leave nothing in that folder
		in.onLarge = func() { p.starting.Go(func() { p.start(ctx) }) }
	}
	if err := in.read(ctx, stdin); err != nil {
		if len(in.skips) > 0 && ctx.Err() == nil {
			fmt.Fprintln(console, in.skips)
		}
		return err
	}
	totals, err := p.play(ctx)
	if err := errors.Join(err, p.stop()); err != nil {
		return err
	} else if sent, counted := in.count.Load(), totals.Fixes+totals.Ignored.Total(); uint64(sent) != counted {
		return fmt.Errorf("%d fixes were sent, and the processor counts %d; its log says why it refused any", sent, counted)
	}
	in.skips.addIgnored(totals.Ignored)
	fmt.Fprintf(console, "fixes: %s; vehicles: %s; routes: %s; zones: %s; alerts: %s; %v\n", progress.Grouped(totals.Fixes), progress.Grouped(totals.Vehicles),
		progress.Grouped(len(in.routing.routes)), progress.Grouped(len(in.zones)), progress.Grouped(p.alerts.Load()), in.skips)
	return nil
}

type player struct {
	*input
	out          *csv.Writer
	sent, alerts atomic.Int64

	// The system may start while a large file is still being read. The rest are set once starting is done.
	starting sync.WaitGroup
	system   *system.System
	running  context.Context // ends if any part of the system fails
	failure  error           // to start
}

func (p *player) start(ctx context.Context) {
	p.system, p.running, p.failure = system.Start(ctx, system.Config{Topology: p.options.Topology, Direct: true, Dir: p.options.Data, Log: p.console, OnAlert: func(alert report.Alert) error {
		if alert.Event == fleet.EventIgnored.String() { // the summary counts those fixes
			return nil
		}
		p.alerts.Add(1)
		return p.print(alert.Row())
	}})
}

// stop ends the system, if it is running.
func (p *player) stop() error {
	p.starting.Wait()
	s := p.system
	if s == nil {
		return nil
	}
	p.system = nil
	return s.Close()
}

func (p *player) play(ctx context.Context) (remote.Totals, error) {
	defer p.console.Watch(p.status)()
	p.starting.Wait()
	if p.system == nil && p.failure == nil {
		p.start(ctx)
	}
	if p.failure != nil {
		return remote.Totals{}, p.failure
	}
	s, ctx := p.system, p.running
	if err := p.print(report.Header()); err != nil {
		return remote.Totals{}, err
	} else if err := s.Define(ctx, p.definitions); err != nil {
		return remote.Totals{}, err
	} else if err := s.SendFixes(ctx, nil, func(to *system.Sender) error { return p.send(ctx, s, to) }); err != nil {
		return remote.Totals{}, err
	}
	return s.FinalTotals(ctx)
}

func (p *player) print(row []string) error {
	err := p.out.Write(row)
	p.out.Flush()
	return cmp.Or(err, p.out.Error())
}

func (p *player) status() string {
	sent, total := p.sent.Load(), p.count.Load()
	return fmt.Sprintf("replaying: %s of %s fixes%s; alerts: %s", progress.Grouped(sent), progress.Grouped(total), share(sent, total), progress.Grouped(p.alerts.Load()))
}

// send kills the primary, if it is to, with a third of the fixes acked and some of the next third in flight.
// A reshard likewise begins at a third, and the rest are held back just enough to be in flight throughout.
func (p *player) send(ctx context.Context, s *system.System, to *system.Sender) error {
	var killPrimary func()
	var resharding sync.WaitGroup
	var resharded atomic.Pointer[error]
	defer resharding.Wait()
	total, reshards := p.count.Load(), p.options.Topology.Reshard > 0
	err := p.eachFix(func(fix *fleet.Fix) (err error) {
		i := p.sent.Add(1) - 1
		if p.options.KillPrimary && i == total/3 {
			if err = to.Flush(ctx); err != nil {
				return err
			} else if killPrimary, err = s.AimAtPrimary(ctx); err != nil {
				return err
			}
		}
		if reshards && i == total/3 {
			resharding.Go(func() { resharded.Store(new(s.Reshard(ctx))) })
		} else if reshards && i > total/3 && i%(total/1000+1) == 0 && resharded.Load() == nil {
			time.Sleep(time.Millisecond)
		}
		if killPrimary != nil && i == 2*total/3 {
			killPrimary()
		}
		return to.Send(ctx, fix)
	})
	if resharding.Wait(); resharded.Load() != nil {
		return cmp.Or(*resharded.Load(), err)
	}
	return err
}
