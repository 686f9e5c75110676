package reshard

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/shard"
)

const seriesAttempts = 5

func (c *coordinator) copyAll(ctx context.Context) error {
	for _, from := range c.members[:c.plan.Count] {
		for _, to := range c.members[:len(c.next)] {
			if move.Moving(c.plan.Count, len(c.next), from.index, to.index) == (shard.Set{}) {
				continue
			}
			c.log().Info("copying partitions", "from", from.index, "to", to.index)
			if err := c.series(func(step move.Step) (bool, error) { return c.copySome(ctx, step, from, to) }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *coordinator) copySome(ctx context.Context, step move.Step, from, to *member) (done bool, err error) {
	step.Action, step.From, step.To = move.Export, from.index, to.index
	exported, err := c.ask(ctx, from, step)
	if err != nil {
		return false, err
	}
	step.Action, step.Data = move.Import, exported.Data
	c.copied += int64(len(step.Data))
	_, err = c.ask(ctx, to, step)
	return exported.Done, err
}

func (c *coordinator) shed(ctx context.Context, m *member) error {
	if !c.loses(m) {
		return nil
	}
	c.log().Info("deleting the partitions that have moved", "from", m.index)
	return c.series(func(step move.Step) (bool, error) {
		step.Action = move.Shed
		answer, err := c.ask(ctx, m, step)
		return answer.Done, err
	})
}

// series takes numbered steps until one is the last. A new primary refuses to go on, so it starts again.
func (c *coordinator) series(take func(move.Step) (done bool, err error)) (err error) {
	for range seriesAttempts {
		done := false
		for step := (move.Step{Series: rand.Uint64()}); !done; step.Number++ {
			if done, err = take(step); err != nil {
				break
			}
		}
		if !errors.As(err, new(*client.Failure)) {
			break
		}
		c.log().Warn("a step was refused", "error", err)
	}
	return err
}
