package coordinator

import (
	"context"
	"errors"
	"fmt"

	"github.com/tandem-platform/tandem/runtime/internal/move"
)

const seriesAttempts = 5

// refusal is the error for a step that a shard has read, and has not taken.
type refusal string

func (r refusal) Error() string { return string(r) }

// pending waits for the answer to a step that has been sent.
type pending func() (move.Answer, error)

// send starts a step. Its result must be called before the shard is sent another.
func (c *coordinator) send(ctx context.Context, m *member, step move.Step) pending {
	step.Plan = c.plan
	request, err := move.Encode(&step)
	if err != nil {
		return func() (move.Answer, error) { return move.Answer{}, err }
	}
	await := m.link.Send(ctx, request)
	return func() (move.Answer, error) {
		answer, err := readAnswer(await())
		if err != nil {
			return move.Answer{}, fmt.Errorf("shard %d: %w", m.index, err)
		}
		return answer, nil
	}
}

func readAnswer(reply []byte, failure error) (move.Answer, error) {
	if failure != nil {
		return move.Answer{}, failure
	}
	answer, err := move.Decode[move.Answer](reply)
	if err == nil && answer.Refusal != "" {
		err = refusal(answer.Refusal)
	}
	return answer, err
}

func (c *coordinator) ask(ctx context.Context, m *member, step move.Step) (move.Answer, error) {
	return c.send(ctx, m, step)()
}

// askInOrder has each shard take a step, from shard 0 up, and stops at the first failure.
func (c *coordinator) askInOrder(ctx context.Context, step move.Step) error {
	for _, m := range c.members {
		_, err := c.ask(ctx, m, step)
		if err != nil {
			return err
		}
	}
	return nil
}

// askAtOnce has several shards take a step at the same time, and returns their answers in the same order.
func (c *coordinator) askAtOnce(ctx context.Context, members []*member, step move.Step) ([]move.Answer, error) {
	sent := make([]pending, len(members))
	for i, m := range members {
		sent[i] = c.send(ctx, m, step)
	}
	answers := make([]move.Answer, len(members))
	failures := make([]error, len(members))
	for i, await := range sent {
		answers[i], failures[i] = await()
	}
	return answers, errors.Join(failures...)
}

// sweep has several shards take a series of steps at the same time, until each
// is done. It returns their last answers, by shard.
func (c *coordinator) sweep(ctx context.Context, members []*member, action move.Action) ([]move.Answer, error) {
	last := make([]move.Answer, len(c.members))
	err := c.retrySeries(func(step move.Step) error {
		step.Action = action
		for busy := members; len(busy) > 0; step.Number++ {
			answers, err := c.askAtOnce(ctx, busy, step)
			if err != nil {
				return err
			}
			var unfinished []*member
			for i, m := range busy {
				last[m.index] = answers[i]
				if !answers[i].Done {
					unfinished = append(unfinished, m)
				}
			}
			busy = unfinished
		}
		return nil
	})
	return last, err
}

// retrySeries gives run the first step of a series. A new primary refuses to go
// on with a series, so after a refusal it starts another.
func (c *coordinator) retrySeries(run func(first move.Step) error) (err error) {
	for range seriesAttempts {
		err = run(move.Step{Series: c.world.Random()})
		if !errors.As(err, new(refusal)) {
			break
		}
		c.config.Log.Warn("a step was refused", "error", err)
	}
	return err
}
