// Package web serves HTTP with the protections that all of Tandem's endpoints share: limits on
// connections, headers and slow requests, and the refusal of changes that a page from another origin
// asks for.
//
// Use [Serve] in place of http.Serve for a port of your own, and wrap each route that needs a
// credential in [Require]. Package secure supplies the listener and checks the credentials. See
// docs/security.md.
package web

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/tandem-platform/tandem/internal/lobby"
	"github.com/tandem-platform/tandem/transport/secure"
)

const (
	timeout        = 10 * time.Second
	stopTimeout    = time.Second
	maxHeaderBytes = 16 << 10
	maxConnections = 4096
)

// Serve serves HTTP until ctx ends. It then closes the listener, and gives the requests in progress a
// second to finish. It refuses requests for changes that come from a page of another origin.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	return ServeMany(ctx, listener, handler, maxConnections)
}

// ServeMany is like [Serve], with the given limit on connections in place of 4,096.
func ServeMany(ctx context.Context, listener net.Listener, handler http.Handler, connections int) error {
	server := &http.Server{
		Handler: guard(listener.Addr(), handler), ConnState: limitConnections(int64(connections)),
		ReadTimeout: timeout, WriteTimeout: timeout, IdleTimeout: 12 * timeout, MaxHeaderBytes: maxHeaderBytes,
	}
	defer server.Close()
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(listener) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	_ = server.Shutdown(grace) // Close ends whatever is left
	if err := <-ended; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// limitConnections keeps clients from using up the files that a node needs for
// its journal. At the limit, a newcomer takes the place of the connection that
// has been longest without a request.
func limitConnections(limit int64) func(net.Conn, http.ConnState) {
	var open atomic.Int64
	var idle lobby.Lobby
	return func(conn net.Conn, state http.ConnState) {
		switch idle.Leave(conn); state {
		case http.StateNew:
			if open.Add(1) > limit && !idle.Evict() {
				lobby.HangUp(conn)
				return
			}
			idle.Enter(conn)
		case http.StateIdle:
			idle.Enter(conn)
		case http.StateClosed, http.StateHijacked:
			open.Add(-1)
		}
	}
}

// Listen listens on a loopback address, such as ":PORT". To listen on another address, use
// secure.Server.Listen.
func Listen(ctx context.Context, address string) (net.Listener, error) {
	var none *secure.Server
	return none.Listen(ctx, address)
}
