// Package peer gives another system the demo's job: the same fixes, offered by
// the same generator, and checked by the same audit.
package peer

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/workload"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/load"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/perf/internal/trial"
)

// Deployment is a peer that has the plan's routes and vehicles, and is ready for fixes.
type Deployment struct {
	Primary     trial.Process // whose processor time and memory are reported
	Window      int           // how many fixes may be unacked
	Connections []Send        // each vehicle keeps to one, so that its fixes stay in order
}

// Send passes on one or more encoded fixes, which are valid until it returns.
// Those that fall due meanwhile make the next call's batch, so batches grow
// with the load and nothing waits for company.
type Send func(ctx context.Context, fixes []byte) error

// Bench is what a peer starts on, and reports to.
type Bench struct {
	trial.Trial
	Group *launch.Group
	Plan  *workload.Plan

	audit       *workload.Audit
	source      *workload.Source
	connections atomic.Pointer[load.Connections] // of the run in progress
	fail        context.CancelCauseFunc
	workers     sync.WaitGroup
}

// Go runs work beside the load. An error fails the run. Work must end when the
// context that was given to Deploy does.
func (b *Bench) Go(work func() error) {
	b.workers.Go(func() {
		if err := work(); err != nil {
			b.fail(err)
		}
	})
}

// Fail ends the run with an error.
func (b *Bench) Fail(err error) { b.fail(err) }

// Acked reports that the peer has finished with count more of a connection's fixes.
func (b *Bench) Acked(connection, count int) {
	if connections := b.connections.Load(); connections == nil || !connections.Acked(connection, count) {
		b.fail(fmt.Errorf("%d fixes were acked, which is more than were waiting", count))
	}
}

// Alerted reports encoded alerts.
func (b *Bench) Alerted(alerts []byte) {
	for ; len(alerts) >= AlertBytes; alerts = alerts[AlertBytes:] {
		vehicle, event, at := parseAlert(alerts)
		b.audit.Receive(vehicle, event.String(), at)
	}
}

// Peer is another system.
type Peer interface {
	// Prepare is that of trial.System.
	Prepare(ctx context.Context, dir string) (version string, err error)
	// Deploy starts the peer on a bench.
	Deploy(context.Context, *Bench) (Deployment, error)
}

// System measures a peer.
type System struct{ Peer }

// Run implements trial.System.
func (s System) Run(ctx context.Context, t trial.Trial) (trial.Result, error) {
	b := &Bench{Trial: t, Plan: workload.NewPlan(t.Vehicles, t.Routes), audit: workload.NewAudit()}
	b.source = b.Plan.Source(b.audit)
	ctx, b.fail = context.WithCancelCause(ctx)
	defer b.workers.Wait()
	b.Group, ctx = launch.NewGroup(ctx, t.Log)
	defer b.Group.Close()
	defer b.fail(nil)

	deployment, err := s.Deploy(ctx, b)
	if err != nil {
		return trial.Result{}, cmp.Or(context.Cause(ctx), err)
	}
	queues := make([]*queue, len(deployment.Connections))
	for connection, send := range deployment.Connections {
		queues[connection] = newQueue()
		b.Go(func() error { return queues[connection].drain(ctx, send) })
	}
	result, err := t.Measure(deployment.Primary, func(run *load.Run) error { return b.offer(ctx, run, queues, deployment.Window) })
	if err != nil {
		return trial.Result{}, err
	}
	result.AlertLatency = b.audit.Latency()
	return result, b.verify(ctx)
}

func (b *Bench) offer(ctx context.Context, run *load.Run, queues []*queue, window int) error {
	connections := run.Connections(len(queues))
	b.connections.Store(connections)
	b.audit.StartTiming()
	err := run.Drive(ctx, func(_ uint64, due time.Time) error {
		fix, vehicle := b.source.Next(due)
		connection := int(vehicle % uint64(len(queues)))
		queues[connection].add(fix, due)
		return nil
	}, func() error {
		for connection, q := range queues {
			connections.Sending(connection, q.dues...)
			q.flush()
		}
		return connections.Await(ctx, window)
	})
	if err != nil {
		return err
	}
	return connections.Await(ctx, 0)
}

// verify is called once every fix is acked, and waits for the alerts that they raised.
func (b *Bench) verify(ctx context.Context) error {
	const (
		timeout = 5 * time.Second
		pause   = 100 * time.Millisecond // at least one, in which a surplus alert may show
	)
	for waited := time.Duration(0); waited == 0 || waited < timeout && b.audit.Awaited() > 0; waited += pause {
		if err := pace.Sleep(ctx, pause); err != nil {
			return err
		}
	}
	sent := b.source.Count() // each of which has been acked once
	return b.audit.Verdict(sent, sent, 0).Err()
}
