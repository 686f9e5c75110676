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
	details := []any{"version", version.Program(), "data", o.data, "tls", security.Encrypts()}
	listeners := map[string]net.Listener{} // by flag
	for _, port := range []struct{ flag, address string }{{"listen", o.listen}, {"admin", o.admin}, {"http", o.http}} {
		if port.address == "" && port.flag != "listen" {
			continue
		}
		listener, err := security.Bind(ctx, port.address)
		if err != nil {
			return fmt.Errorf("--%s: %w", port.flag, err)
		}
		defer listener.Close()
		listeners[port.flag] = listener
		details = append(details, port.flag, listener.Addr())
	}
	config.Listener = listeners["listen"]
	config.Pair = cmp.Or(o.pair, schema.Name)
	h, err := host.New(config)
	if err != nil {
		return err
	}
	nodes := config.Listener.Addr().String()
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
	defer startEndpoint(ctx, config.Log, "--admin", listeners["admin"], func(ctx context.Context, l net.Listener) error {
		return web.Serve(ctx, security.Encrypt(l), guardAdmin(security, g.Admin(h.Admin(), binding.CommandTypes(), h.WithTimers)))
	})()
	stopHTTP := startEndpoint(ctx, config.Log, "--http", listeners["http"], func(ctx context.Context, l net.Listener) error {
		return g.Serve(ctx, security.Encrypt(l), security, h.Share)
	})
	defer stopHTTP()
	running, stopNode := context.WithCancel(context.WithoutCancel(ctx))
	defer stopNode()
	stopExtensions := extend(ctx, extensions, Self{
		Addresses: nodes, Address: config.Listener.Addr().String(), Options: client.Options{Logger: config.Log, Credentials: own, Pin: peer},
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
