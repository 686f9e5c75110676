package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"sync"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/geofence/internal/console"
	"github.com/tandem-platform/tandem/apps/geofence/internal/dashboard"
	"github.com/tandem-platform/tandem/apps/geofence/internal/devices"
	"github.com/tandem-platform/tandem/apps/geofence/internal/gateway"
	"github.com/tandem-platform/tandem/transport/secure"
)

const environmentPrefix = "GEOFENCE"

// servers are a program's ports. They are opened first, so that a mistake is reported before anything has started.
type servers struct {
	security *secure.Server // nil allows only loopback
	all      []server
}

type server struct {
	title, scheme string
	flag          string // that gives its address
	source        string // where it fetches from, in place of a listener
	listener      net.Listener
	serve         func(context.Context, net.Listener) error
}

func newServers(ctx context.Context, flags *secure.Flags, log *slog.Logger) (s servers, err error) {
	s.security, err = flags.Server(ctx, log)
	return s, err
}

// open does nothing for an empty address.
func (s *servers) open(ctx context.Context, address string, one server) (err error) {
	if address == "" {
		return nil
	} else if one.listener, err = s.security.Listen(ctx, address); err != nil {
		return fmt.Errorf("--%s: %w", one.flag, err)
	}
	s.all = append(s.all, one)
	return nil
}

func (s *servers) webScheme() string {
	if s.security.Encrypts() {
		return "https://"
	}
	return "http://"
}

// run serves until ctx ends, or one fails.
func (s *servers) run(ctx context.Context) error {
	serving, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var running sync.WaitGroup
	for _, one := range s.all {
		running.Go(func() { stop(one.serve(serving, one.listener)) })
	}
	running.Wait()
	return context.Cause(serving)
}

func (s *servers) announce(w io.Writer) {
	for _, one := range s.all {
		where := one.source
		if one.listener != nil {
			where = one.scheme + one.listener.Addr().String()
		}
		fmt.Fprintf(w, "%-17s %s\n", one.title, where)
	}
	fmt.Fprintln(w, "Ready. Ctrl-C stops it.")
}

func (s *servers) close() {
	for _, one := range s.all {
		if one.listener != nil {
			one.listener.Close()
		}
	}
}

type gatewayPorts struct {
	devices, senders, broker string
	feed                     feedFlags
	register                 bool
}

// takesDevices reports whether there is any source of fixes but Go programs.
func (p *gatewayPorts) takesDevices() bool {
	return p.devices != "" || p.broker != "" || p.feed.url != ""
}

func (p *gatewayPorts) addTo(flags *pflag.FlagSet) {
	flags.StringVar(&p.devices, "devices", "127.0.0.1:5055", "`ADDR` for OsmAnd, Traccar Client and OwnTracks; :PORT means loopback")
	flags.StringVar(&p.broker, "mqtt", "", "take OwnTracks' fixes from the broker at `URL`, as mqtt://HOST:PORT or mqtts://HOST:PORT")
	p.feed.addTo(flags)
	flags.StringVar(&p.senders, "listen", "", "`ADDR` for Go programs that stream fixes")
	flags.BoolVar(&p.register, "register", false, "add a vehicle for each unknown device, instead of refusing it")
}

// open reads config only when the servers run.
func (p *gatewayPorts) open(ctx context.Context, s *servers, config *gateway.Config) error {
	if p.broker != "" {
		topic, err := devices.ParseBroker(p.broker)
		if err != nil {
			return fmt.Errorf("--mqtt: %w", err)
		}
		s.all = append(s.all, server{title: "OwnTracks", source: topic.String(), serve: func(ctx context.Context, _ net.Listener) error {
			return gateway.FollowBroker(ctx, topic, *config)
		}})
	}
	if p.feed.url != "" {
		feed, err := p.feed.parse()
		if err != nil {
			return err
		}
		s.all = append(s.all, server{title: "GTFS-realtime", source: feed.String(), serve: func(ctx context.Context, _ net.Listener) error {
			registering := *config
			registering.Register = true
			return gateway.PollFeed(ctx, feed, registering)
		}})
	}
	config.Register = p.register
	if err := s.open(ctx, p.devices, server{flag: "devices", title: "Devices", scheme: s.webScheme(), serve: func(ctx context.Context, l net.Listener) error {
		return gateway.ServeDevices(ctx, l, s.security, *config)
	}}); err != nil {
		return err
	}
	return s.open(ctx, p.senders, server{flag: "listen", title: "Go senders", serve: func(ctx context.Context, l net.Listener) error {
		return gateway.ServeSenders(ctx, l, s.security, *config)
	}})
}

const defaultConsole = "127.0.0.1:8080"

type consolePort struct{ address, tiles string }

func (p *consolePort) addTo(flags *pflag.FlagSet) {
	flags.StringVar(&p.address, "http", defaultConsole, "`ADDR` for the web page and the REST API; :PORT means loopback")
	flags.StringVar(&p.tiles, "tiles", "", "`URL` of the map's background, with {z}, {x} and {y}; without it the page needs no network")
}

// open reads the rest of config only when the servers run.
func (p *consolePort) open(ctx context.Context, s *servers, config *dashboard.Config) error {
	if err := dashboard.CheckTiles(p.tiles); err != nil {
		return fmt.Errorf("--tiles: %w", err)
	}
	config.Tiles = p.tiles
	return s.open(ctx, p.address, server{flag: "http", title: "Web page and API", scheme: s.webScheme(), serve: func(ctx context.Context, l net.Listener) error {
		return console.Serve(ctx, l, s.security, *config)
	}})
}
