// Package witness is the service that decides which node of a pair leads. It
// holds one small register for each pair, and is off the path of messages.
package witness

import (
	"context"
	"log/slog"

	"github.com/tandem-platform/tandem/journal/vfs"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/web"
)

// Serve serves the registers in dir at an address, until ctx ends. Each change
// is on disk before it is answered.
func Serve(ctx context.Context, dir, address string, log *slog.Logger) error {
	if err := (vfs.OS{}).MakeDir(dir); err != nil {
		return err
	}
	listener, err := web.Listen(ctx, address)
	if err != nil {
		return err
	}
	log.Info("witness listening", "address", listener.Addr(), "data", dir)
	return web.Serve(ctx, listener, register.Handler(dir, log))
}
