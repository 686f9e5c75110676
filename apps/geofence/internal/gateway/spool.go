package gateway

import (
	"context"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

const (
	// Every gateway may have this name, since the processor tells spools apart by their folders.
	senderName = "gateway"

	// A gateway that is stopping goes on delivering for this long.
	closeTimeout = time.Second
)

// WithSpool gives config a spool in a folder, for as long as serve runs.
func WithSpool(ctx context.Context, config *Config, dir string, limit int64, serve func(context.Context) error) error {
	options := config.Options
	options.Name = senderName
	options.Spool = dir
	options.SpoolBytes = limit
	sender, err := fleet.Fixes.Dial(ctx, config.Processor, options)
	if err != nil {
		return fmt.Errorf("--spool: %w", err)
	}
	config.Spool = sender
	served := serve(ctx)

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
	defer cancel()
	err = sender.Close(ctx)
	if err != nil {
		options.Logger.Warn("stopped before all fixes were delivered", "spool", dir, "error", err)
	}
	return served
}
