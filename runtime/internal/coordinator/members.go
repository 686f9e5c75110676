package coordinator

import (
	"context"
	"fmt"

	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/transport/shard"
)

// member is one shard.
type member struct {
	index     int
	link      Link
	described move.Answer
}

// connect learns from shard 0 what the app is, and how far any earlier run got.
func (c *coordinator) connect(ctx context.Context) (err error) {
	c.next, err = shard.ParseLayout(c.config.Layout)
	if err == nil {
		err = c.add(ctx, c.next[0])
	}
	if err == nil {
		err = c.addOthers(ctx)
	}
	if err == nil {
		err = c.claim(ctx)
	}
	return err
}

func (c *coordinator) add(ctx context.Context, addresses []string) error {
	link, err := c.world.Connect(ctx, addresses)
	if err != nil {
		return fmt.Errorf("shard %d: %w", len(c.members), err)
	}
	m := &member{index: len(c.members), link: link}
	c.members = append(c.members, m)
	m.described, err = c.ask(ctx, m, move.Step{Action: move.Describe})
	return err
}

func (c *coordinator) addOthers(ctx context.Context) error {
	first := c.members[0].described.Standing
	c.plan = move.Plan{Generation: first.Place.Generation + 1, Count: first.Place.Count, Next: c.next.String(), Run: c.world.Random()}
	switch {
	case first.Place.Index != 0:
		return fmt.Errorf("the first in the list is shard %d; list them in order, from shard 0", first.Place.Index)
	case first.Phase != move.Serving && first.Next != c.plan.Next:
		return fmt.Errorf("a reshard to %s is under way; finish or abort that first", first.Next)
	case first.Phase == move.Serving && first.Layout == c.plan.Next:
		c.plan.Generation-- // it is done, unless another shard has lost its last records
	}
	all := c.next
	current, err := shard.ParseLayout(first.Layout)
	if err == nil && len(current) > len(all) {
		all = append(all[:len(all):len(all)], current[len(all):]...)
	}
	for _, addresses := range all[1:] {
		err := c.add(ctx, addresses)
		if err != nil {
			return err
		}
	}
	return nil
}

// claim shuts out any other run. That may have gone on meanwhile, so it looks again.
func (c *coordinator) claim(ctx context.Context) error {
	err := c.checkAll()
	if err == nil {
		err = c.askInOrder(ctx, move.Step{Action: move.Claim})
	}
	if err == nil {
		err = c.describe(ctx, c.members)
	}
	if err != nil {
		return err
	}
	return c.checkAll()
}

func (c *coordinator) checkAll() error {
	c.reached = move.Serving
	for _, m := range c.members {
		err := c.check(m)
		if err != nil {
			return err
		}
	}
	for _, m := range c.members {
		if c.reached == move.CleaningUp && m.described.Standing.Phase < move.Copying && !c.isDone(m) {
			return fmt.Errorf("shard %d has lost what was copied to it, and the originals may be gone; start it on the folders that it had", m.index)
		}
	}
	return nil
}

func (c *coordinator) isDone(m *member) bool {
	return m.described.Standing.Place.Generation == c.plan.Generation && m.described.Standing.Layout == c.plan.Next
}

func (c *coordinator) check(m *member) error {
	first := &c.members[0].described
	s := m.described.Standing
	switch {
	case s.Place.Index != m.index:
		return fmt.Errorf("the pair that is listed as shard %d was started as shard %d", m.index, s.Place.Index)
	case m.described.Schema != first.Schema:
		return c.checkModels()
	case c.isDone(m):
		c.reached = move.CleaningUp
	case s.Phase != move.Serving && s.Next == c.plan.Next:
		c.reached = max(c.reached, s.Phase)
	case m.index >= c.plan.Count && s.Owns():
		return fmt.Errorf("shard %d is already %v of some app; start a spare on empty folders, with --shard %[1]d and no --shards", m.index, s.Place)
	case m.index < c.plan.Count && (s.Layout != first.Standing.Layout || s.Place.Generation != first.Standing.Place.Generation):
		return fmt.Errorf("shard %d takes the layout to be %q, and shard 0 %q", m.index, s.Layout, first.Standing.Layout)
	}
	return nil
}

func (c *coordinator) describe(ctx context.Context, members []*member) error {
	answers, err := c.askAtOnce(ctx, members, move.Step{Action: move.Describe})
	if err != nil {
		return err
	}
	for i, m := range members {
		m.described = answers[i]
	}
	return nil
}

func (c *coordinator) close() {
	for _, m := range c.members {
		m.link.Close()
	}
}

func (c *coordinator) checkModels() error {
	for _, m := range c.members {
		if m.described.Schema != c.members[0].described.Schema {
			return fmt.Errorf("shard %d has another model than shard 0; finish any upgrade first", m.index)
		}
	}
	return nil
}
