package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/internal/gateway"
	"github.com/tandem-platform/tandem/runtime/internal/host"
	"github.com/tandem-platform/tandem/runtime/version"
	"github.com/tandem-platform/tandem/runtime/web"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/secure"
)

// serve runs a node and its endpoints until ctx ends. If the node gets stuck, it tells stuck at once.
func serve(ctx context.Context, o options, config host.Config, schema *model.Schema, extensions []Extension, stuck chan<- error) error {
	binding := config.Bind()
	security := config.Security
	var ports listeners
	defer ports.close()
	if err := ports.open(ctx, o, security); err != nil {
		return err
	}
	config.Listener = ports.node
	config.Pair = cmp.Or(o.pair, schema.Name)
	h, err := host.New(config)
	if err != nil {
		return err
	}
	details, nodes := append([]any{"version", version.Program(), "data", o.data, "tls", security.Encrypts()}, ports.details...), ports.node.Addr().String()
	if o.peer != "" {
		details, nodes = append(details, "peer", o.peer, "witness", o.witness), nodes+","+o.peer
	}
	config.Log.Info("starting", details...)
	own := security.Calling(secure.KindNode, security.Identity().Pair)
	// A restored copy may have been given its original's --peer.
	peer := client.Pin{Address: o.peer, Cluster: h.RestoredCluster()}
	g := gateway.New(schema, binding.QueryTypes(), nodes, own, peer)
	defer g.Close()

	// Messages over HTTP stop first, while the node can still answer those under
	// way. The admin endpoint stops last, so that a slow stop can be looked into.
	defer startEndpoint(ctx, config.Log, "--admin", ports.admin, func(ctx context.Context, l net.Listener) error {
		return web.Serve(ctx, security.Encrypt(l), guardAdmin(security, g.Admin(h.Admin(), binding.CommandTypes(), h.WithTimers)))
	})()
	stopHTTP := startEndpoint(ctx, config.Log, "--http", ports.http, func(ctx context.Context, l net.Listener) error {
		return g.Serve(ctx, security.Encrypt(l), security, h.Share)
	})
	defer stopHTTP()
	running, stopNode := context.WithCancel(context.WithoutCancel(ctx))
	defer stopNode()
	stopExtensions := extend(ctx, extensions, Self{
		Addresses: nodes, Address: ports.node.Addr().String(), Options: client.Options{Logger: config.Log, Credentials: own, Pin: peer},
		Pair: config.Pair, Dir: o.data, Schema: schema, Security: security, WhileLeading: h.WhileLeading, host: h,
	}, stopNode)
	defer context.AfterFunc(ctx, func() { stopHTTP(); _ = stopExtensions(); stopNode() })()

	err = h.Run(running)
	if errors.Is(err, host.ErrStuck) {
		stuck <- err
	}
	if err := errors.Join(err, stopExtensions()); err != nil {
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

func (l *listeners) open(ctx context.Context, o options, security *secure.Server) (err error) {
	listen := func(flag, address string) (listener net.Listener) {
		if err != nil {
			return nil
		} else if listener, err = security.Bind(ctx, address); err != nil {
			err = fmt.Errorf("--%s: %w", flag, err)
			return nil
		}
		l.details = append(l.details, flag, listener.Addr())
		return listener
	}
	l.node = listen("listen", o.listen)
	if o.admin != "" {
		l.admin = listen("admin", o.admin)
	}
	if o.http != "" {
		l.http = listen("http", o.http)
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
