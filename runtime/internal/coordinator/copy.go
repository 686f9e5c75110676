package coordinator

import (
	"cmp"
	"context"

	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/transport/shard"
)

// copyTo gives some shards the partitions that they gain.
func (c *coordinator) copyTo(ctx context.Context, targets []*member) error {
	err := c.enter(ctx, move.Copying)
	if err != nil {
		return err
	}
	for _, from := range c.members[:c.plan.Count] {
		for _, to := range targets {
			if to.index >= len(c.next) || move.Moving(c.plan.Count, len(c.next), from.index, to.index) == (shard.Set{}) {
				continue
			}
			c.config.Log.Info("copying partitions", "from", from.index, "to", to.index)
			err := c.retrySeries(func(first move.Step) error { return c.copy(ctx, first, from, to) })
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// copy passes partitions between two shards. One exports each chunk while the other imports the chunk before.
func (c *coordinator) copy(ctx context.Context, first move.Step, from, to *member) error {
	exportStep := move.Step{Action: move.Export, Series: first.Series, From: from.index, To: to.index, Limit: c.config.StepBytes}
	importStep := move.Step{Action: move.Import, Series: first.Series, From: from.index, To: to.index}
	chunk, err := c.ask(ctx, from, exportStep)
	for err == nil {
		c.copied += int64(len(chunk.Data))
		importStep.Data = chunk.Data
		importing := c.send(ctx, to, importStep)
		if chunk.Done {
			_, err = importing()
			break
		}
		exportStep.Number++
		importStep.Number++
		chunk, err = c.ask(ctx, from, exportStep)
		_, importErr := importing()
		err = cmp.Or(err, importErr)
	}
	return err
}

// cleanUp has some shards delete what they have handed over.
func (c *coordinator) cleanUp(ctx context.Context, members []*member) error {
	err := c.enter(ctx, move.CleaningUp)
	if err != nil {
		return err
	}
	var losers []*member
	for _, m := range members {
		if c.loses(m) {
			c.config.Log.Info("deleting the partitions that have moved", "from", m.index)
			losers = append(losers, m)
		}
	}
	_, err = c.sweep(ctx, losers, move.CleanUp)
	return err
}
