// Package coordinator takes an app's shards through a reshard, by the steps in package move.
//
// It owns no socket, clock or goroutine. Package reshard gives it the real
// World, and the simulator gives it one that is made from a seed.
package coordinator

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/transport/shard"
)

// World is all that a coordinator uses outside itself.
type World interface {
	// Connect waits for the primary of one shard.
	Connect(ctx context.Context, addresses []string) (Link, error)
	Now() time.Time
	Sleep(ctx context.Context, duration time.Duration) error
	Random() uint64
}

// Link leads to whichever node of a shard is its primary.
type Link interface {
	// Send starts a request, and returns a function that waits for the reply. The
	// coordinator always calls that, and does so before its next Send on the link.
	Send(ctx context.Context, request []byte) (await func() ([]byte, error))
	Close()
}

// Config is the settings of one run. Package reshard describes Force and WithoutStandby.
type Config struct {
	Layout         string
	Force          bool
	WithoutStandby bool
	StepBytes      int // how much state one step copies, up to move.MaxDataBytes
	Log            *slog.Logger
}

// Result says what a reshard did.
type Result struct {
	From, To int           // how many shards
	Bytes    int64         // of state that this run copied
	Took     time.Duration // from when this run paused the app
}

// coordinator is one run.
type coordinator struct {
	world    World
	config   Config
	next     shard.Layout
	plan     move.Plan
	members  []*member  // every shard, before and after
	reached  move.Phase // by the foremost, when this run began
	pausedAt time.Time
	copied   int64
}

// Run carries out a reshard, or finishes one that was cut off.
func Run(ctx context.Context, world World, config Config) (Result, error) {
	c := &coordinator{world: world, config: config, pausedAt: world.Now()}
	defer c.close()
	err := c.connect(ctx)
	if err != nil {
		return Result{}, err
	}
	if c.reached <= move.Paused {
		err = c.pause(ctx)
		if err != nil {
			return Result{}, errors.Join(err, c.resume(context.WithoutCancel(ctx)))
		}
	}
	err = c.carryOn(ctx)
	if err != nil {
		return Result{}, fmt.Errorf("%w\nthe app stays paused, and nothing is lost; reshard it again to the same layout", err)
	}
	return Result{From: c.plan.Count, To: len(c.next), Bytes: c.copied, Took: world.Now().Sub(c.pausedAt)}, nil
}

// Abort gives up a reshard that was cut off before it began to copy.
func Abort(ctx context.Context, world World, config Config) error {
	c := &coordinator{world: world, config: config}
	defer c.close()
	err := c.connect(ctx)
	if err != nil {
		return err
	}
	if c.reached > move.Paused {
		return errors.New("the reshard has begun to copy, so it can only be finished; the app can then be resharded back")
	}
	return c.resume(ctx)
}
