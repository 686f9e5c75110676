// Package embedded runs a NATS server with JetStream inside a program, for demos
// and tests. It is one server, on loopback, with no authentication.
package embedded

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/secure"
)

// Server is a running server.
type Server struct{ server *server.Server }

// Start starts a server with its streams in dir, and waits until it serves. The
// address is HOST:PORT or :PORT, where the port 0 means any that is free.
func Start(ctx context.Context, dir, address string) (*Server, error) {
	address = transport.WithHost(address)
	host, portText, _ := net.SplitHostPort(address)
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil || !secure.IsLoopback(address) {
		return nil, fmt.Errorf("an embedded NATS server listens on a loopback HOST:PORT, not %q", address)
	}
	options := &server.Options{
		Host: host, Port: int(port), JetStream: true, StoreDir: dir, NoSigs: true,
		MaxPayload: 2 * transport.MaxMessageBytes,
	}
	if port == 0 {
		options.Port = server.RANDOM_PORT
	}
	s, err := server.NewServer(options)
	if err != nil {
		return nil, err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	s.SetLogger(fatalOnly{fail}, false, false)
	var starting sync.WaitGroup
	starting.Go(s.Start)
	for ctx.Err() == nil && !s.ReadyForConnections(50*time.Millisecond) { //nolint:revive // the condition waits
	}
	starting.Wait()
	if ctx.Err() != nil {
		s.Shutdown()
		return nil, fmt.Errorf("starting NATS: %w", context.Cause(ctx))
	}
	return &Server{s}, nil
}

// URL returns the URL of a stream on the server. The stream is created when the URL is first used.
func (s *Server) URL(stream string) string {
	return "nats://" + s.server.Addr().String() + "/" + stream + "?replicas=1"
}

// Close stops the server, and waits for it.
func (s *Server) Close() {
	s.server.Shutdown()
	s.server.WaitForShutdown()
}

// fatalOnly is a log that keeps the reason why the server cannot start.
type fatalOnly struct{ fail context.CancelCauseFunc }

func (l fatalOnly) Fatalf(format string, v ...any) { l.fail(fmt.Errorf(format, v...)) }
func (fatalOnly) Noticef(string, ...any)           {}
func (fatalOnly) Warnf(string, ...any)             {}
func (fatalOnly) Errorf(string, ...any)            {}
func (fatalOnly) Debugf(string, ...any)            {}
func (fatalOnly) Tracef(string, ...any)            {}
