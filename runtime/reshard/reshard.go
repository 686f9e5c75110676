// Package reshard changes how many shards an app has, while it runs. Its clients
// wait meanwhile, and then follow. See docs/shards.md.
package reshard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/pace"
)

const (
	pauseAttempts = 5
	drainTime     = 2 * time.Second
	standbyTime   = 3 * time.Second
	pollInterval  = 5 * time.Millisecond
)

var errBroadcasts = errors.New("the shards have not all handled the same broadcasts; if a sender died halfway through one, force the reshard, and then send that again")

// Options are a reshard's optional settings.
type Options struct {
	// Client has the credentials, which need the scope admin, and the logger.
	Client client.Options
	// Force goes ahead although a shard that is losing partitions has unread
	// messages or dead letters, which stay with it, or the shards have had
	// different broadcasts.
	Force bool
	// WithoutStandby does not wait for a standby site to get each phase. If that
	// is promoted before it has caught up, whole partitions may be missing.
	WithoutStandby bool
}

// Result says what a reshard did.
type Result struct {
	From, To int           // how many shards
	Bytes    int64         // of state that this run copied
	Took     time.Duration // from when this run paused the app
}

// Run moves an app to a layout, such as a1,a2/b1,b2/c1,c2. Shards are added or
// removed at the end of the list, and a new one must be running as a spare.
//
// If Run fails once it has begun to copy, the app stays paused, and nothing is
// lost: run it again with the same layout.
func Run(ctx context.Context, layout string, options Options) (Result, error) {
	c, err := connect(ctx, layout, options)
	if err != nil {
		return Result{}, err
	}
	defer c.close()
	if c.reached <= move.Paused {
		if err := c.pause(ctx); err != nil {
			return Result{}, errors.Join(err, c.resume(context.WithoutCancel(ctx)))
		}
	}
	if err := c.carryOn(ctx); err != nil {
		return Result{}, fmt.Errorf("%w\nthe app stays paused, and nothing is lost; reshard it again to the same layout", err)
	}
	return Result{From: c.plan.Count, To: len(c.next), Bytes: c.copied, Took: time.Since(c.pausedAt)}, nil
}

// Abort gives up a reshard to a layout that was cut off before it began to copy.
func Abort(ctx context.Context, layout string, options Options) error {
	c, err := connect(ctx, layout, options)
	if err != nil {
		return err
	}
	defer c.close()
	if c.reached > move.Paused {
		return errors.New("the reshard has begun to copy, so it can only be finished; the app can then be resharded back")
	}
	return c.resume(ctx)
}

func (c *coordinator) log() *slog.Logger { return cmp.Or(c.options.Client.Logger, slog.Default()) }

// checkReady finds what it can before the app is paused.
func (c *coordinator) checkReady(ctx context.Context) error {
	first := &c.members[0].described
	for _, m := range c.members[:len(c.next)] {
		if !slices.Equal(m.described.Groups, first.Groups) {
			return fmt.Errorf("shard %d keeps messages for the groups %v, and shard 0 for %v; give them the same --subscribers", m.index, m.described.Groups, first.Groups)
		}
	}
	if unsaid := first.Unsaid; len(unsaid) > 0 {
		return fmt.Errorf(`the model does not say how shards share the state's fields %s; give each "sharding: partitioned", shared or local`, strings.Join(unsaid, ", "))
	} else if err := c.checkDrained(transport.DeadLetters); err != nil && !c.options.Force {
		return err
	}
	if err := c.checkPlacement(ctx); err != nil {
		return err
	}
	return c.awaitSafety(ctx, c.members, func(late error) error { return late }) // of the claims
}

// pause stops the app at a moment when nothing is half done. Letting it run a little may bring one.
func (c *coordinator) pause(ctx context.Context) error {
	if err := c.checkReady(ctx); err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		c.pausedAt = time.Now()
		if err := c.enter(ctx, move.Paused); err != nil {
			return err
		}
		unsettled, err := c.settle(ctx)
		if err != nil || unsettled == nil || c.options.Force {
			return err
		} else if attempt == pauseAttempts {
			return unsettled
		} else if err := cmp.Or(c.resume(ctx), pace.Sleep(ctx, time.Duration(attempt)*100*time.Millisecond)); err != nil {
			return err
		}
	}
}

func (c *coordinator) settle(ctx context.Context) (unsettled, err error) {
	for deadline := time.Now().Add(drainTime); err == nil; err = pace.Sleep(ctx, pollInterval) {
		if err := c.describe(ctx); err != nil {
			return nil, err
		}
		first := &c.members[0].described
		if slices.ContainsFunc(c.members[:c.plan.Count], func(m *member) bool { return m.described.Broadcasts != first.Broadcasts }) && !c.options.Force {
			return errBroadcasts, nil
		} else if unsettled = c.checkDrained(slices.Sorted(maps.Keys(first.Waiting))...); unsettled == nil || time.Now().After(deadline) {
			return unsettled, nil
		}
	}
	return nil, err
}

// checkDrained keeps order: what a key's old shard has sent must be read before its new one sends more.
func (c *coordinator) checkDrained(channels ...string) error {
	for _, m := range c.members[:c.plan.Count] {
		for _, channel := range channels {
			if waiting := m.described.Waiting[channel]; waiting > 0 && c.loses(m) {
				return fmt.Errorf("shard %d has %d unread messages on channel %s; have them read, or force the reshard", m.index, waiting, channel)
			}
		}
	}
	return nil
}

// loses relies on shards either all gaining partitions, or all losing some to new ones.
func (c *coordinator) loses(m *member) bool {
	was := &m.described.Standing
	return was.Owns() && (len(c.next) > was.Place.Count || m.index >= len(c.next))
}

// resume ends with shard 0, which speaks for the app.
func (c *coordinator) resume(ctx context.Context) (err error) {
	for _, m := range slices.Backward(c.members) {
		_, failure := c.ask(ctx, m, move.Step{Action: move.Resume})
		err = cmp.Or(err, failure)
	}
	return err
}

// carryOn lets no shard go on until what that rests on is safe on the others. A power cut,
// or the loss of a site, may take each back to a different moment.
func (c *coordinator) carryOn(ctx context.Context) error {
	if err := c.enter(ctx, move.Paused); err != nil {
		return err
	} else if err := c.enterSafely(ctx, move.Copying); err != nil {
		return err
	}
	if c.reached <= move.Copying {
		if err := c.copyAll(ctx); err != nil {
			return err
		}
	}
	if err := c.enterSafely(ctx, move.Shedding); err != nil {
		return err
	}
	// Until shard 0 has its new place, it remembers those that are being removed.
	for _, m := range slices.Backward(c.members) {
		if err := c.finish(ctx, m); err != nil {
			return err
		}
	}
	return nil
}

func (c *coordinator) finish(ctx context.Context, m *member) error {
	err := c.shed(ctx, m)
	if err == nil && m.index == 0 {
		err = c.awaitSafety(ctx, c.members[1:], c.warn)
	}
	if err == nil {
		_, err = c.ask(ctx, m, move.Step{Action: move.Commit, Broadcasts: c.members[0].described.Broadcasts})
	}
	return err
}

func (c *coordinator) enter(ctx context.Context, phase move.Phase) error {
	return c.askAll(ctx, move.Step{Action: move.Enter, Phase: phase})
}

func (c *coordinator) enterSafely(ctx context.Context, phase move.Phase) error {
	if err := c.awaitSafety(ctx, c.members, c.warn); err != nil {
		return err
	}
	return c.enter(ctx, phase)
}

// awaitSafety waits until the steps so far are fsynced, and with any standby site.
// It gives up on a standby only if onLate returns an error.
func (c *coordinator) awaitSafety(ctx context.Context, members []*member, onLate func(error) error) error {
	deadline := time.Now().Add(standbyTime)
	for _, m := range members {
		for {
			answer, err := c.ask(ctx, m, move.Step{Action: move.Describe})
			if err != nil {
				return err
			}
			shipped := answer.Shipped || c.options.WithoutStandby
			if answer.Synced && shipped {
				break
			} else if !shipped && time.Now().After(deadline) {
				err = onLate(fmt.Errorf("the standby site of shard %d is over %v behind, or cut off; mend that, or use --without-standby", m.index, standbyTime))
				deadline = time.Now().Add(standbyTime)
			}
			if err := cmp.Or(err, pace.Sleep(ctx, pollInterval)); err != nil {
				return err
			}
		}
	}
	return nil
}

// warn lets a wait go on: a large copy takes a while to reach a standby, and giving up would only repeat it.
func (c *coordinator) warn(late error) error {
	c.log().Warn("still waiting", "cause", late)
	return nil
}
