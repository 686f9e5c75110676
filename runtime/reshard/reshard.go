// Package reshard changes the number of an app's shards while the app runs. It is what "tandem reshard"
// runs.
//
// A shard is a pair of nodes that holds one part of the app's state. [Run] pauses the app, copies the
// state that has to move between shards, and resumes the app. Clients wait during the pause, and then
// follow the new layout by themselves. See docs/shards.md.
package reshard

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/coordinator"
	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/transport/client"
)

// Options are a reshard's optional settings.
type Options struct {
	// Client has the credentials, which need the scope admin, and the logger.
	Client client.Options
	// Force reshards even if the shards have handled different broadcasts, or if a shard that is
	// losing partitions has unread messages or dead letters. Those messages stay on that shard.
	Force bool
	// WithoutStandby does not wait for each phase to reach a standby site. If the standby
	// is promoted before it has caught up, whole partitions may be missing.
	WithoutStandby bool
}

// Result says what a reshard did.
type Result struct {
	From, To int           // how many shards
	Bytes    int64         // of state that this run copied
	Took     time.Duration // from when this run paused the app
}

// Run moves an app to a new layout, which lists each shard's addresses, as in a1,a2/b1,b2/c1,c2. Shards
// are added or removed at the end of the list, and each new shard must already be running as a spare.
//
// If Run fails after it has begun to copy, the app stays paused and nothing is lost: call Run again
// with the same layout.
func Run(ctx context.Context, layout string, options Options) (Result, error) {
	result, err := coordinator.Run(ctx, world{options.Client}, options.config(layout))
	return Result(result), err
}

// Abort cancels an interrupted reshard to the given layout, and resumes the app as it was. It works
// only if that reshard had not begun to copy.
func Abort(ctx context.Context, layout string, options Options) error {
	return coordinator.Abort(ctx, world{options.Client}, options.config(layout))
}

func (o Options) config(layout string) coordinator.Config {
	return coordinator.Config{
		Layout: layout, Force: o.Force, WithoutStandby: o.WithoutStandby,
		StepBytes: move.MaxDataBytes, Log: cmp.Or(o.Client.Logger, slog.Default()),
	}
}
