package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/transport"
)

const (
	pauseAttempts = 5
	pauseBackoff  = 100 * time.Millisecond
	drainTime     = 2 * time.Second
)

var errBroadcasts = errors.New("the shards have not all handled the same broadcasts; if a sender died halfway through one, force the reshard, and then send that again")

// pause stops the app at a moment when nothing is half done. Letting it run a little may bring one.
func (c *coordinator) pause(ctx context.Context) error {
	err := c.checkReady(ctx)
	for attempt := 1; err == nil; attempt++ {
		c.pausedAt = c.world.Now()
		err = c.enter(ctx, move.Paused)
		if err != nil {
			return err
		}
		var unsettled error
		unsettled, err = c.settle(ctx)
		switch {
		case err != nil, unsettled == nil, c.config.Force && !errors.Is(unsettled, errPosts):
			return err
		case attempt == pauseAttempts:
			return unsettled
		}
		err = cmp.Or(c.resume(ctx), c.world.Sleep(ctx, time.Duration(attempt)*pauseBackoff))
	}
	return err
}

// checkReady finds what it can before the app is paused.
func (c *coordinator) checkReady(ctx context.Context) error {
	first := &c.members[0].described
	for _, m := range c.members[:len(c.next)] {
		if !slices.Equal(m.described.Groups, first.Groups) {
			return fmt.Errorf("shard %d keeps messages for the groups %v, and shard 0 for %v; give them the same --subscribers", m.index, m.described.Groups, first.Groups)
		}
	}
	if len(first.Unsaid) > 0 {
		return fmt.Errorf(`the model does not say how shards share the state's fields %s; give each "sharding: partitioned", shared or local`, strings.Join(first.Unsaid, ", "))
	}
	err := c.checkPlacement(ctx)
	if err != nil {
		return err
	}
	err = c.checkDrained(func(channel string) bool { return channel == transport.DeadLetters })
	if err != nil && !c.config.Force {
		return err
	}
	return c.awaitSafety(ctx, c.members, func(late error) error { return late }) // of the claims
}

// settle waits for the paused shards' channels to be read. It returns why the app cannot be resharded at this moment, if it cannot.
func (c *coordinator) settle(ctx context.Context) (unsettled, err error) {
	deadline := c.world.Now().Add(drainTime)
	for err == nil {
		handled := c.handledPosts()
		err = cmp.Or(c.describe(ctx, c.members), c.checkModels())
		if err != nil {
			break
		}
		if !c.haveSameBroadcasts() && !c.config.Force {
			return errBroadcasts, nil
		}
		unsettled = cmp.Or(c.checkPosts(handled), c.checkDrained(func(string) bool { return true }))
		if unsettled == nil || c.world.Now().After(deadline) {
			return unsettled, nil
		}
		err = c.world.Sleep(ctx, pollInterval)
	}
	return nil, err
}

func (c *coordinator) haveSameBroadcasts() bool {
	first := c.members[0].described.Broadcasts
	return !slices.ContainsFunc(c.members[:c.plan.Count], func(m *member) bool { return m.described.Broadcasts != first })
}

// checkDrained keeps order: what a key's old shard has sent must be read before its new one sends more.
func (c *coordinator) checkDrained(matters func(channel string) bool) error {
	for _, m := range c.members[:c.plan.Count] {
		for _, waiting := range m.described.Waiting {
			if waiting.Messages > 0 && matters(waiting.Channel) && c.loses(m) {
				return fmt.Errorf("shard %d has %d unread messages on channel %s; have them read, or force the reshard", m.index, waiting.Messages, waiting.Channel)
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
