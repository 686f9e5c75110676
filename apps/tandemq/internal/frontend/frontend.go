// Package frontend is what tandemq's front ends share.
package frontend

import (
	"context"
	"log/slog"
	"net"
	"net/http"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/runtime/web"
	"github.com/tandem-platform/tandem/transport/secure"
)

// MaxConnections is the limit for each port.
const MaxConnections = 16_384

// Term is what a front end works with, for as long as its node leads.
type Term struct {
	Store    *queue.Store
	Security *secure.Server
	Log      *slog.Logger
}

// ServeHTTP serves until ctx ends. That ends each request's context too, so nothing waits on.
func ServeHTTP(ctx context.Context, listener net.Listener, handler http.Handler) error {
	return web.ServeMany(ctx, listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		life, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(ctx, cancel)()
		handler.ServeHTTP(w, r.WithContext(life))
	}), MaxConnections)
}
