// Package web serves HTTP with the limits that all of Tandem's endpoints share.
package web

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/tandem-platform/tandem/transport"
)

const (
	timeout        = 10 * time.Second
	maxHeaderBytes = 16 << 10
)

// Serve serves until ctx ends, and closes the listener. Pages from other
// origins cannot change anything through it.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler:     http.NewCrossOriginProtection().Handler(handler),
		ReadTimeout: timeout, WriteTimeout: timeout, IdleTimeout: 12 * timeout, MaxHeaderBytes: maxHeaderBytes,
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Listen listens on address. Without a host in it, that means loopback.
func Listen(ctx context.Context, address string) (net.Listener, error) {
	return new(net.ListenConfig).Listen(ctx, "tcp", transport.WithHost(address))
}
