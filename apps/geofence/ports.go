package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"sync"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/geofence/internal/console"
	"github.com/tandem-platform/tandem/apps/geofence/internal/dashboard"
	"github.com/tandem-platform/tandem/apps/geofence/internal/gateway"
	"github.com/tandem-platform/tandem/runtime/web"
)

// servers are a program's ports. They are opened first, so that a mistake is reported before anything has started.
type servers []server

type server struct {
	title    string
	listener net.Listener
	serve    func(context.Context, net.Listener) error
}

// open does nothing for an empty address.
func (s *servers) open(ctx context.Context, flag, address, title string, serve func(context.Context, net.Listener) error) error {
	if address == "" {
		return nil
	}
	listener, err := web.Listen(ctx, address)
	if err != nil {
		return fmt.Errorf("--%s: %w", flag, err)
	}
	*s = append(*s, server{title, listener, serve})
	return nil
}

// run serves until ctx ends, or one fails.
func (s *servers) run(ctx context.Context) error {
	serving, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var running sync.WaitGroup
	for _, one := range *s {
		running.Go(func() { stop(one.serve(serving, one.listener)) })
	}
	running.Wait()
	return context.Cause(serving)
}

func (s *servers) announce(w io.Writer) {
	for _, one := range *s {
		fmt.Fprintf(w, "%-17s http://%s\n", one.title, one.listener.Addr())
	}
	fmt.Fprintln(w, "Ready. Ctrl-C stops it.")
}

func (s *servers) close() {
	for _, one := range *s {
		one.listener.Close()
	}
}

type gatewayPorts struct {
	devices, senders string
	register         bool
}

func (p *gatewayPorts) addTo(flags *pflag.FlagSet) {
	flags.StringVar(&p.devices, "devices", "127.0.0.1:5055", "`ADDR` for OsmAnd, Traccar Client and OwnTracks; :PORT means loopback")
	flags.StringVar(&p.senders, "listen", "", "`ADDR` for Go programs that stream fixes")
	flags.BoolVar(&p.register, "register", false, "add a vehicle for each unknown device, instead of refusing it")
}

// open reads config only when the servers run.
func (p *gatewayPorts) open(ctx context.Context, s *servers, config *gateway.Config) error {
	if err := s.open(ctx, "devices", p.devices, "Devices", func(ctx context.Context, l net.Listener) error {
		return gateway.ServeDevices(ctx, l, *config)
	}); err != nil {
		return err
	}
	return s.open(ctx, "listen", p.senders, "Go senders", func(ctx context.Context, l net.Listener) error {
		return gateway.ServeSenders(ctx, l, *config)
	})
}

const defaultConsole = "127.0.0.1:8080"

type consolePort struct{ address, tiles string }

func (p *consolePort) addTo(flags *pflag.FlagSet) {
	flags.StringVar(&p.address, "http", defaultConsole, "`ADDR` for the web page and the REST API; :PORT means loopback")
	flags.StringVar(&p.tiles, "tiles", "", "`URL` of the map's background, with {z}, {x} and {y}; without it the page needs no network")
}

// open reads the rest of config only when the servers run.
func (p *consolePort) open(ctx context.Context, s *servers, config *dashboard.Config) error {
	config.Tiles = p.tiles
	return s.open(ctx, "http", p.address, "Web page and API", func(ctx context.Context, l net.Listener) error {
		return console.Serve(ctx, l, *config)
	})
}
