// Package web serves HTTP with the protections that all of Tandem's endpoints share: limits on
// connections, headers, bodies and slow requests, and the refusal of changes that a page from another origin
// asks for.
//
// Use [Serve] in place of http.Serve for a port of your own, and wrap each route that needs a
// credential in [Require]. Read bodies with [ReadBody]. Package secure supplies the listener and checks
// the credentials. See docs/security.md.
package web

import (
	"context"
	"errors"
	"net"
	"net/http"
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
	listener = lobby.Count(listener, func(string, error) {}) // one from package secure is counted already, and logs its refusals
	server := &http.Server{
		Handler: idleAfter(guard(listener.Addr(), handler)), ConnContext: withSlot, ConnState: limitConnections(int64(connections)),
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

// Listen listens on a loopback address, such as ":PORT". To listen on another address, use
// secure.Server.Listen.
func Listen(ctx context.Context, address string) (net.Listener, error) {
	var none *secure.Server
	return none.Listen(ctx, address)
}
