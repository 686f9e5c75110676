package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/internal/gateway"
	"github.com/tandem-platform/tandem/runtime/internal/host"
	"github.com/tandem-platform/tandem/runtime/web"
	"github.com/tandem-platform/tandem/transport/client"
)

// serve runs a node and its endpoints until ctx ends.
func serve(ctx context.Context, s settings, config host.Config, companions []Companion) error {
	schema, err := model.Decode(config.Bind().State.Schema)
	if err != nil {
		return err
	}
	var ports listeners
	defer ports.close()
	if err := ports.open(ctx, s); err != nil {
		return err
	}
	config.Listener = ports.node
	h, err := host.New(config)
	if err != nil {
		return err
	}
	details, nodes := append([]any{"data", s.data}, ports.details...), ports.node.Addr().String()
	if s.peer != "" {
		details, nodes = append(details, "peer", s.peer, "witness", s.witness), nodes+","+s.peer
	}
	config.Log.Info("starting", details...)
	g := gateway.New(schema, nodes)
	defer g.Close()

	// Messages over HTTP stop first, while the node can still answer those under
	// way. The admin endpoint stops last, so that a slow stop can be looked into.
	defer startEndpoint(ctx, config.Log, "--admin", ports.admin, func(ctx context.Context, l net.Listener) error {
		return web.Serve(ctx, l, g.Admin(h.Admin()))
	})()
	stopHTTP := startEndpoint(ctx, config.Log, "--http", ports.http, g.Serve)
	defer stopHTTP()
	running, stopNode := context.WithCancel(context.WithoutCancel(ctx))
	defer stopNode()
	stopCompanions := accompany(ctx, companions, Self{nodes, client.Options{Logger: config.Log}}, stopNode)
	defer context.AfterFunc(ctx, func() { stopHTTP(); _ = stopCompanions(); stopNode() })()

	if err := errors.Join(h.Run(running), stopCompanions()); err != nil {
		return err
	}
	config.Log.Info("stopped")
	return nil
}

// startEndpoint serves a listener, unless it is nil, until stop is called.
func startEndpoint(ctx context.Context, log *slog.Logger, flag string, listener net.Listener, serve func(context.Context, net.Listener) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var serving sync.WaitGroup
	if listener != nil {
		serving.Go(func() {
			if err := serve(ctx, listener); err != nil {
				log.Error("an endpoint has failed", "flag", flag, "error", err)
			}
		})
	}
	return func() {
		cancel()
		serving.Wait()
	}
}

// listeners are a node's ports. Those that it was not given are nil.
type listeners struct {
	node, admin, http net.Listener
	details           []any // for the log
}

func (l *listeners) open(ctx context.Context, s settings) (err error) {
	listen := func(flag, address string) (listener net.Listener) {
		if err != nil {
			return nil
		} else if listener, err = web.Listen(ctx, address); err != nil {
			err = fmt.Errorf("--%s: %w", flag, err)
			return nil
		}
		l.details = append(l.details, flag, listener.Addr())
		return listener
	}
	l.node = listen("listen", s.listen)
	if s.admin != "" {
		l.admin = listen("admin", s.admin)
	}
	if s.http != "" {
		l.http = listen("http", s.http)
	}
	return err
}

func (l *listeners) close() {
	for _, listener := range []net.Listener{l.node, l.admin, l.http} {
		if listener != nil {
			listener.Close()
		}
	}
}
