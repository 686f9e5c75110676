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
	"github.com/tandem-platform/tandem/transport/secure"
)

// Serve serves until ctx ends.
func Serve(ctx context.Context, listener net.Listener, security *secure.Server, config dashboard.Config) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	mux := http.NewServeMux()
	mux.Handle("/api/", dashboard.Guard(config.Demo, rest.New(config.System)))
	mux.Handle("/", dashboard.New(ctx, config))
	// Devices hold the scope write, so that must not be enough to change a definition.
	guarded := http.NewServeMux()
	guarded.Handle("GET /", web.Require(security, secure.Read, mux))
	guarded.Handle("/", web.Require(security, secure.Admin, mux))
	return web.Serve(ctx, listener, guarded)
}
