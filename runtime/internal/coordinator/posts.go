package coordinator

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tandem-platform/tandem/runtime/internal/move"
)

// An app's messages to itself were routed by the old layout, so all must be handled before any partition moves.
// Paused shards go on handling them, and each may lead to more. The shards are not described at one instant, so
// one round could miss a message that passes from a shard that is asked later to one that was asked earlier.
// Two rounds cannot: if all that had been sent by the second had been handled by the first, then none can ever be sent.

var errPosts = errors.New("the app is still sending messages to itself, and no reshard can be forced past those; a handler that always sends another should set a timer instead")

// handledPosts returns how many of each shard's messages to the app had been handled when it was last described.
func (c *coordinator) handledPosts() (counts []uint64) {
	for _, m := range c.members {
		counts = append(counts, m.described.Posted-m.described.Posts)
	}
	return counts
}

// checkPosts is given what handledPosts returned in the round before.
func (c *coordinator) checkPosts(handled []uint64) error {
	for _, m := range c.members {
		if m.described.Posts > 0 || m.described.Posted != handled[m.index] {
			return fmt.Errorf("shard %d: %w", m.index, errPosts)
		}
	}
	return nil
}

// pauseDurably returns once every shard is paused, with no such message left, and would be so after a power cut.
func (c *coordinator) pauseDurably(ctx context.Context) (err error) {
	for range workAttempts {
		handled := c.handledPosts()
		err = c.enter(ctx, move.Paused)
		if err == nil {
			err = c.awaitSafety(ctx, c.members, c.warn)
		}
		if err != nil || c.reached > move.Paused {
			return err
		}
		err = c.checkPosts(handled)
		if slices.ContainsFunc(c.members, func(m *member) bool { return m.described.Standing.Phase == move.Serving }) {
			err = errors.New("a shard keeps losing its pause")
		}
		if err == nil {
			return nil
		}
		if _, failure := c.settle(ctx); failure != nil {
			return failure
		}
	}
	return err
}
