// Package reshard changes how many shards an app has, while it runs. Its clients
// wait meanwhile, and then follow. See docs/shards.md.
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
	// Force goes ahead although a shard that is losing partitions has unread
	// messages or dead letters, which stay with it, or the shards have had
	// different broadcasts.
	Force bool
	// WithoutStandby does not wait for a standby site to get each phase. If that
	// is promoted before it has caught up, whole partitions may be missing.
	WithoutStandby bool
}

// Result says what a reshard did.
type Result struct {
	From, To int           // how many shards
	Bytes    int64         // of state that this run copied
	Took     time.Duration // from when this run paused the app
}

// Run moves an app to a layout, such as a1,a2/b1,b2/c1,c2. Shards are added or
// removed at the end of the list, and a new one must be running as a spare.
//
// If Run fails once it has begun to copy, the app stays paused, and nothing is
// lost: run it again with the same layout.
func Run(ctx context.Context, layout string, options Options) (Result, error) {
	result, err := coordinator.Run(ctx, world{options.Client}, options.config(layout))
	return Result(result), err
}

// Abort gives up a reshard to a layout that was cut off before it began to copy.
func Abort(ctx context.Context, layout string, options Options) error {
	return coordinator.Abort(ctx, world{options.Client}, options.config(layout))
}

func (o Options) config(layout string) coordinator.Config {
	return coordinator.Config{
		Layout: layout, Force: o.Force, WithoutStandby: o.WithoutStandby,
		StepBytes: move.MaxDataBytes, Log: cmp.Or(o.Client.Logger, slog.Default()),
	}
}
