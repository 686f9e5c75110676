package cdc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/journal"
)

const maxWindow = time.Hour

// Options say how to capture. With the zero value, capture passes on every change and keeps running.
type Options struct {
	// Window, if it is set, is the least time between two batches. Each batch then has at most one change for each row.
	Window time.Duration

	// Once makes Run stop at the last record that was stable at the start, or at the first error.
	Once bool

	// FromSnapshot begins by replacing whatever the sink has, even another cluster's rows.
	FromSnapshot bool

	// HoldBytes is how much history the node keeps for a sink that is behind:
	// 4 GiB if it is zero, and no more than usual if it is negative.
	HoldBytes int64

	// OnLag is called each second, on a goroutine of its own, even while the sink is stalled.
	OnLag func(Lag)

	Log *slog.Logger // by default, slog's

	inNode bool // so it waits for the folder to be made, and for an operator to mend a foreign sink
}

func (o Options) check() error {
	if o.Window < 0 || o.Window > maxWindow {
		return fmt.Errorf("the window must be from 0 to %v", maxWindow)
	}
	return nil
}

// ErrForeign is wrapped by the error for a sink whose data the journal can never continue: the sink has
// another cluster's rows, or has changes that its own cluster has since lost.
var ErrForeign = errors.New("the sink has another history")

// ErrUnsuitable is wrapped by the error for a sink that could never store the state faithfully, such as
// a database whose encoding lacks some characters.
var ErrUnsuitable = errors.New("the sink cannot store the state")

// Run captures from the node's data folder dir until ctx ends, and returns the sink's last checkpoint.
// It fails if dir is not a node's folder, or with [ErrForeign] or [ErrUnsuitable]. It logs every other
// error, and tries again.
//
// Run keeps a copy of the state in memory, and one batch. Changes that the sink has yet to take wait in
// the journal.
func Run(ctx context.Context, dir string, sink Sink, options Options) (Checkpoint, error) {
	if err := options.check(); err != nil {
		return Checkpoint{}, err
	}
	log := cmp.Or(options.Log, slog.Default()).With("sink", sink.String())
	c := &capturer{
		options: options, sink: sink, log: log, source: source{view: view{dir: dir}}, changes: changeList{conflates: options.Window > 0},
		hold: newHold(dir, sink, cmp.Or(options.HoldBytes, journal.DefaultHoldBytes), log),
	}
	for err := c.source.look(); err != nil; err = c.source.look() {
		if !options.inNode {
			return Checkpoint{}, err
		} else if pace.Sleep(ctx, sinkPoll) != nil {
			return Checkpoint{}, nil
		}
	}
	defer c.source.close()
	defer c.hold.place()
	c.reached.Store(c.hold.resume())

	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	watching.Go(func() { watchLag(ctx, dir, &c.reached, options.OnLag, log) })

	run := c.runForGood
	if options.Once {
		run = c.runOnce
	}
	err := run(ctx)
	return c.sunk, err
}

func (c *capturer) runOnce(ctx context.Context) error {
	folder := c.source.folder
	if err := folder.Settle(ctx); err != nil {
		return err
	}
	if folder.End() == 0 {
		return fmt.Errorf("%s has no stable record", folder.Dir)
	} else if folder.Last > folder.End() {
		c.log.Warn("the last records are not known to be stable, and are left out", "records", folder.Last-folder.End())
	}
	for goal := folder.End(); !c.checked || c.sunk.Record < goal || c.pending != nil; {
		if err := c.step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c *capturer) runForGood(ctx context.Context) error {
	const (
		firstDelay, longestDelay = 100 * time.Millisecond, 2 * time.Second
		foreignDelay             = 30 * time.Second // each try loads the state
		quietTime                = time.Minute
	)
	backoff, failing := pace.Backoff{First: firstDelay, Longest: longestDelay}, false
	var loggedAt time.Time
	for {
		err := c.step(ctx)
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // being stopped is no failure
		case (errors.Is(err, ErrForeign) || errors.Is(err, ErrUnsuitable)) && !c.options.inNode:
			return err
		case err != nil:
			if time.Since(loggedAt) >= quietTime {
				loggedAt = time.Now()
				c.log.Warn("capture has failed, and keeps trying", "error", err)
			}
			delay := backoff.Next()
			failing = true
			if errors.Is(err, ErrForeign) {
				delay = pace.Jitter(foreignDelay)
			}
			_ = pace.Sleep(ctx, delay) // the next step finds that ctx has ended
		case failing && c.known && c.pending == nil:
			failing, loggedAt = false, time.Time{}
			backoff.Reset()
			c.log.Info("capture has recovered", "record", c.sunk.Record)
		}
	}
}
