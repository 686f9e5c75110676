package coordinator

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/move"
)

const (
	standbyTime  = 3 * time.Second
	pollInterval = 5 * time.Millisecond
)

// carryOn lets no shard go on until what that rests on is safe on the others. A power cut,
// or the loss of a site, may take each back to a different moment.
func (c *coordinator) carryOn(ctx context.Context) error {
	err := c.enter(ctx, move.Paused)
	if err == nil {
		err = c.enterSafely(ctx, move.Copying)
	}
	if err == nil && c.reached <= move.Copying {
		err = c.copyAll(ctx)
	}
	if err == nil {
		err = c.enterSafely(ctx, move.Shedding)
	}
	if err == nil {
		err = c.shedAll(ctx)
	}
	if err == nil {
		err = c.commit(ctx)
	}
	return err
}

// commit ends with shard 0, which until then remembers the shards that are being removed.
func (c *coordinator) commit(ctx context.Context) error {
	first := c.members[0]
	others := c.members[1:]
	step := move.Step{Action: move.Commit, Broadcasts: first.described.Broadcasts}
	_, err := c.askAtOnce(ctx, others, step)
	if err == nil {
		err = c.awaitSafety(ctx, others, c.warn)
	}
	if err == nil {
		_, err = c.ask(ctx, first, step)
	}
	return err
}

func (c *coordinator) enter(ctx context.Context, phase move.Phase) error {
	return c.askInOrder(ctx, move.Step{Action: move.Enter, Phase: phase})
}

func (c *coordinator) enterSafely(ctx context.Context, phase move.Phase) error {
	err := c.awaitSafety(ctx, c.members, c.warn)
	if err != nil {
		return err
	}
	return c.enter(ctx, phase)
}

// awaitSafety waits until the steps so far are fsynced, and with any standby site.
// It gives up on a standby only if onLate returns an error.
func (c *coordinator) awaitSafety(ctx context.Context, members []*member, onLate func(error) error) error {
	deadline := c.world.Now().Add(standbyTime)
	for {
		answers, err := c.askAtOnce(ctx, members, move.Step{Action: move.Describe})
		if err != nil {
			return err
		}
		unshipped := slices.IndexFunc(answers, func(a move.Answer) bool { return !a.Shipped && !c.config.WithoutStandby })
		if unshipped < 0 && !slices.ContainsFunc(answers, func(a move.Answer) bool { return !a.Synced }) {
			return nil
		}
		if unshipped >= 0 && c.world.Now().After(deadline) {
			deadline = c.world.Now().Add(standbyTime)
			err = onLate(fmt.Errorf("the standby site of shard %d is over %v behind, or cut off; mend that, or use --without-standby", members[unshipped].index, standbyTime))
		}
		if err == nil {
			err = c.world.Sleep(ctx, pollInterval)
		}
		if err != nil {
			return err
		}
	}
}

// warn lets a wait go on: a large copy takes a while to reach a standby, and giving up would only repeat it.
func (c *coordinator) warn(late error) error {
	c.config.Log.Warn("still waiting", "cause", late)
	return nil
}
