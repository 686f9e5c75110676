package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/perf/internal/bank"
	"github.com/tandem-platform/tandem/runtime/admin"
)

// scaleRun measures what a large state costs in snapshots, rejoins and restarts.
type scaleRun struct {
	entities uint64
	rate     float64
	pair     launch.Pair
	traffic  *bank.Traffic
	table    io.Writer
}

func scaleCommand() *cobra.Command {
	var r scaleRun
	command := &cobra.Command{Use: "scale", Short: "Time a snapshot, a rejoin and a restart of a large state, under load", PreRun: oneThread}
	command.Flags().Uint64Var(&r.entities, "entities", 10_000_000, "how many accounts")
	command.Flags().Float64Var(&r.rate, "rate", 130_000, "deposits a second")
	return measuring(command, r.run)
}

func (r *scaleRun) run(ctx context.Context, table io.Writer) error {
	if r.entities == 0 {
		return errors.New("--entities must be at least 1")
	}
	r.table = table
	return launch.Run(ctx, os.Stderr, func(ctx context.Context, group *launch.Group, dir string) (err error) {
		if r.pair, err = startBank(ctx, group, dir); err != nil {
			return err
		}
		for _, step := range []func(context.Context) error{r.fill, r.measure, r.restart} {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *scaleRun) measure(ctx context.Context) (err error) {
	if err := r.pair.Compare(ctx); err != nil { // which lets the snapshots of filling end
		return err
	}
	if r.traffic, err = bank.StartTraffic(ctx, r.pair.Addresses(), r.entities, r.rate); err != nil {
		return err
	}
	fmt.Fprintln(r.table, "under load\ttook\tlongest pause of the engine\tlongest gap in acks\tlongest stall of the machine")
	err = r.phase(ctx, "nothing else", func(*launch.Node) error {
		time.Sleep(5 * time.Second)
		return nil
	})
	if err == nil {
		err = r.phase(ctx, "snapshot on both nodes", func(*launch.Node) error { return r.pair.Compare(ctx) })
	}
	if err == nil {
		err = r.phase(ctx, "rejoin of a wiped backup", func(backup *launch.Node) error {
			backup.Kill()
			return errors.Join(os.RemoveAll(backup.Dir), backup.Start(), backup.Await(ctx, func(s admin.Status) bool { return s.Role == admin.Backup }))
		})
	}
	return err
}

func (r *scaleRun) phase(ctx context.Context, name string, work func(backup *launch.Node) error) error {
	primary, backup, err := r.pair.Roles(ctx)
	if err != nil {
		return err
	}
	time.Sleep(2 * time.Second) // until the status no longer shows the last phase
	r.traffic.TakeGap()
	start, ended := time.Now(), make(chan error, 1)
	go func() { ended <- work(backup) }()
	stalls := watchForStalls()
	var longestMicros int64
	for working := true; working && err == nil; {
		select {
		case err = <-ended:
			working = false
		case <-time.After(500 * time.Millisecond):
		}
		status, unreachable := primary.Admin.Status(ctx)
		longestMicros, err = max(longestMicros, status.LongestStepMicros), errors.Join(err, unreachable)
	}
	fmt.Fprintf(r.table, "%s\t%.1f s\t%.1f ms\t%.1f ms\t%.1f ms\n", name, time.Since(start).Seconds(), float64(longestMicros)/1000, r.traffic.TakeGap().Seconds()*1000, stalls().Seconds()*1000)
	return err
}

// watchForStalls is the control: how late a goroutine that only sleeps is
// woken. That shows when it is the whole machine that pauses.
func watchForStalls() (stop func() time.Duration) {
	longest := make(chan time.Duration)
	go func() {
		for worst := time.Duration(0); ; {
			start := time.Now()
			select {
			case longest <- worst:
				return
			case <-time.After(time.Millisecond):
				worst = max(worst, time.Since(start)-time.Millisecond)
			}
		}
	}()
	return func() time.Duration { return <-longest }
}

// restart kills both nodes with nearly the longest journal that a snapshot of this size allows.
func (r *scaleRun) restart(ctx context.Context) error {
	deposits, err := r.traffic.Stop(ctx)
	if err := errors.Join(err, r.fill(ctx)); err != nil {
		return err
	}
	peakBytes, _ := r.pair[0].Usage()
	r.pair[1].Kill()
	r.pair[0].Kill()
	start := time.Now()
	if err := errors.Join(r.pair[0].Start(), r.pair[1].Start(), bank.Send(ctx, r.pair.Addresses(), 0, nil)); err != nil {
		return err
	}
	fmt.Fprintf(r.table, "\nSIGKILL of both, until a client is served: %.1f s\n%d entities, %d MB at most\n", time.Since(start).Seconds(), r.entities, peakBytes/1e6)
	return bank.CheckMoney(ctx, r.pair.Addresses(), deposits+2*int64(r.entities))
}

func (r *scaleRun) fill(ctx context.Context) error {
	return bank.Fill(ctx, r.pair.Addresses(), r.entities, r.entities)
}
