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
	workAttempts = 5
)

// carryOn lets no shard go on until what that rests on is safe on the others. A power cut,
// or the loss of a site, may take each back to a different moment.
func (c *coordinator) carryOn(ctx context.Context) error {
	err := c.pauseDurably(ctx)
	if err == nil && c.reached <= move.Copying {
		err = c.durably(ctx, c.members, c.copyTo)
	}
	if err == nil {
		err = c.durably(ctx, c.members, c.cleanUp)
	}
	// Shard 0 commits last, since until then it remembers the shards that are being removed.
	if err == nil {
		err = c.durably(ctx, c.members[1:], c.commit)
	}
	if err == nil {
		err = c.commit(ctx, c.members[:1])
	}
	return err
}

// durably has some shards do work that can be repeated, and waits until it is safe.
//
// A step is answered before it is fsynced, and a link moves to a new primary unnoticed. After a
// power cut on both nodes, or a promotion of the standby site, that primary may lack the last
// steps, and yet report that all it has is safe. So a shard with a new primary does its work again.
func (c *coordinator) durably(ctx context.Context, members []*member, work func(context.Context, []*member) error) error {
	for range workAttempts {
		leaders := make(map[*member]uint64)
		for _, m := range members {
			leaders[m] = m.described.Leader
		}
		err := work(ctx, members)
		if err == nil {
			err = c.awaitSafety(ctx, members, c.warn)
		}
		if err != nil {
			return err
		}
		members = slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return m.described.Leader == leaders[m] })
		if len(members) == 0 {
			return nil
		}
		c.config.Log.Warn("a shard has a new primary, so its last steps are taken again", "shard", members[0].index)
	}
	return fmt.Errorf("shard %d keeps changing its primary", members[0].index)
}

func (c *coordinator) commit(ctx context.Context, members []*member) error {
	_, err := c.askAtOnce(ctx, members, move.Step{Action: move.Commit, Broadcasts: c.members[0].described.Broadcasts})
	return err
}

func (c *coordinator) enter(ctx context.Context, phase move.Phase) error {
	return c.askInOrder(ctx, move.Step{Action: move.Enter, Phase: phase})
}

// awaitSafety waits until the steps so far are fsynced, and with any standby site.
// It gives up on a standby only if onLate returns an error.
func (c *coordinator) awaitSafety(ctx context.Context, members []*member, onLate func(error) error) error {
	deadline := c.world.Now().Add(standbyTime)
	for {
		err := c.describe(ctx, members)
		if err != nil {
			return err
		}
		unshipped := slices.IndexFunc(members, func(m *member) bool { return !m.described.Shipped && !c.config.WithoutStandby })
		if unshipped < 0 && !slices.ContainsFunc(members, func(m *member) bool { return !m.described.Synced }) {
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
