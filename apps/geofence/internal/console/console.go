// Package console is the port for people: the web page and the administrators'
// API. It holds no state, so any number may run.
package console

import (
	"context"
	"net"
	"net/http"

	"github.com/tandem-platform/tandem/apps/geofence/internal/dashboard"
	"github.com/tandem-platform/tandem/apps/geofence/internal/rest"
	"github.com/tandem-platform/tandem/runtime/web"
)

// Serve serves until ctx ends.
func Serve(ctx context.Context, listener net.Listener, config dashboard.Config) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	mux := http.NewServeMux()
	mux.Handle("/api/", rest.New(config.System))
	mux.Handle("/", dashboard.New(ctx, config))
	return web.Serve(ctx, listener, mux)
}
