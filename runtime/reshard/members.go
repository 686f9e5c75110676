package reshard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/shard"
)

// It is long enough for a failover.
const patience = 30 * time.Second

var errNoAnswer = errors.New("it has not answered in 30 s")

type coordinator struct {
	options  Options
	next     shard.Layout
	plan     move.Plan
	members  []*member  // every shard, before and after
	reached  move.Phase // by the foremost, when this run began
	pausedAt time.Time
	copied   int64
}

type member struct {
	index     int
	manager   *client.Manager
	described move.Answer
}

// connect learns from shard 0 what the app is, and how far any earlier run got.
func connect(ctx context.Context, layout string, options Options) (c *coordinator, err error) {
	c = &coordinator{options: options, pausedAt: time.Now()}
	if c.next, err = shard.ParseLayout(layout); err != nil {
		return nil, err
	}
	if err = c.add(ctx, c.next[0]); err == nil {
		err = c.addOthers(ctx)
	}
	if err == nil {
		err = c.claim(ctx)
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *coordinator) add(ctx context.Context, addresses []string) (err error) {
	m := &member{index: len(c.members)}
	dialling, cancel := context.WithTimeoutCause(ctx, patience, errNoAnswer)
	defer cancel()
	if m.manager, err = client.Manage(dialling, strings.Join(addresses, ","), client.Channel{Name: transport.DeadLetters}, c.options.Client); err != nil {
		return fmt.Errorf("shard %d: %w", m.index, err)
	}
	c.members = append(c.members, m)
	m.described, err = c.ask(ctx, m, move.Step{Action: move.Describe})
	return err
}

func (c *coordinator) addOthers(ctx context.Context) error {
	first := c.members[0].described.Standing
	c.plan = move.Plan{Generation: first.Place.Generation + 1, Count: first.Place.Count, Next: c.next.String(), Run: rand.Uint64()}
	switch {
	case first.Place.Index != 0:
		return fmt.Errorf("the first in the list is shard %d; list them in order, from shard 0", first.Place.Index)
	case first.Phase != move.Serving && first.Next != c.plan.Next:
		return fmt.Errorf("a reshard to %s is under way; finish or abort that first", first.Next)
	case first.Phase == move.Serving && first.Layout == c.plan.Next:
		c.plan.Generation-- // it is done, unless another shard has lost its last records
	}
	all := c.next
	if current, err := shard.ParseLayout(first.Layout); err == nil && len(current) > len(all) {
		all = append(all[:len(all):len(all)], current[len(all):]...)
	}
	for _, addresses := range all[1:] {
		if err := c.add(ctx, addresses); err != nil {
			return err
		}
	}
	return nil
}

// claim shuts out any other run. That may have gone on meanwhile, so it looks again.
func (c *coordinator) claim(ctx context.Context) error {
	if err := c.checkAll(); err != nil {
		return err
	} else if err := c.askAll(ctx, move.Step{Action: move.Claim}); err != nil {
		return err
	} else if err := c.describe(ctx); err != nil {
		return err
	}
	return c.checkAll()
}

func (c *coordinator) checkAll() error {
	c.reached = move.Serving
	for _, m := range c.members {
		if err := c.check(m); err != nil {
			return err
		}
	}
	for _, m := range c.members {
		if c.reached == move.Shedding && m.described.Standing.Phase < move.Copying && !c.isDone(m) {
			return fmt.Errorf("shard %d has lost what was copied to it, and the originals may be gone; start it on the folders that it had", m.index)
		}
	}
	return nil
}

func (c *coordinator) isDone(m *member) bool {
	return m.described.Standing.Place.Generation == c.plan.Generation && m.described.Standing.Layout == c.plan.Next
}

func (c *coordinator) check(m *member) error {
	first, s := &c.members[0].described, m.described.Standing
	switch {
	case s.Place.Index != m.index:
		return fmt.Errorf("the pair that is listed as shard %d was started as shard %d", m.index, s.Place.Index)
	case m.described.Schema != first.Schema:
		return fmt.Errorf("shard %d has another model than shard 0; finish any upgrade first", m.index)
	case c.isDone(m):
		c.reached = move.Shedding
	case s.Phase != move.Serving && s.Next == c.plan.Next:
		c.reached = max(c.reached, s.Phase)
	case m.index >= c.plan.Count && s.Owns():
		return fmt.Errorf("shard %d is already %v of some app; start a spare on empty folders, with --shard %[1]d and no --shards", m.index, s.Place)
	case m.index < c.plan.Count && (s.Layout != first.Standing.Layout || s.Place.Generation != first.Standing.Place.Generation):
		return fmt.Errorf("shard %d takes the layout to be %q, and shard 0 %q", m.index, s.Layout, first.Standing.Layout)
	}
	return nil
}

func (c *coordinator) close() {
	for _, m := range c.members {
		m.manager.Close()
	}
}

func (c *coordinator) ask(ctx context.Context, m *member, step move.Step) (answer move.Answer, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errNoAnswer)
	defer cancel()
	step.Plan = c.plan
	encoded, err := json.Marshal(step)
	if err == nil {
		encoded, err = m.manager.Reshard(ctx, encoded)
	}
	if err == nil {
		err = json.Unmarshal(encoded, &answer)
	}
	if err != nil {
		return answer, fmt.Errorf("shard %d: %w", m.index, err)
	}
	return answer, nil
}

func (c *coordinator) askAll(ctx context.Context, step move.Step) error {
	for _, m := range c.members {
		if _, err := c.ask(ctx, m, step); err != nil {
			return err
		}
	}
	return nil
}

func (c *coordinator) describe(ctx context.Context) (err error) {
	for _, m := range c.members {
		if m.described, err = c.ask(ctx, m, move.Step{Action: move.Describe}); err != nil {
			return err
		}
	}
	return nil
}
