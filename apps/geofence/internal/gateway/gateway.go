// Package gateway is the event gateway: the one way in for fixes. It acks only what
// the processor has made stable, or what is in its own spool. Any number may run.
package gateway

import (
	"context"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/devices"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/remote"
	"github.com/tandem-platform/tandem/runtime/web"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/secure"
)

// Config says how to reach the system.
type Config struct {
	Processor string
	Master    string
	Register  bool // a stranger's first fix defines its vehicle, if there is a Master
	Options   client.Options
	Spool     devices.Spool // if it is set, devices' fixes go through it
}

// ServeSenders serves Go programs, which stream fixes, until ctx ends.
func ServeSenders(ctx context.Context, listener net.Listener, security *secure.Server, config Config) error {
	return client.Relay(ctx, listener, config.Processor, fleet.Fixes.Name(), security, config.Options)
}

// ServeDevices serves phones and trackers over HTTP, until ctx ends.
func ServeDevices(ctx context.Context, listener net.Listener, security *secure.Server, config Config) error {
	defer listener.Close()
	return forDevices(ctx, config, func(to devices.Config) error {
		return web.Serve(ctx, listener, tokenFromURL(web.Require(security, secure.Write, devices.New(to))))
	})
}

// FollowBroker takes phones' fixes from an MQTT broker, until ctx ends.
func FollowBroker(ctx context.Context, topic *fabric.Topic, config Config) error {
	return forDevices(ctx, config, func(to devices.Config) error {
		devices.Subscribe(ctx, topic, to)
		return nil
	})
}

// PollFeed takes buses' fixes from a GTFS-realtime feed, until ctx ends.
func PollFeed(ctx context.Context, feed *devices.Feed, config Config) error {
	return forDevices(ctx, config, func(to devices.Config) error {
		devices.Poll(ctx, feed, to)
		return nil
	})
}

// forDevices stays connected to the system while serve runs.
func forDevices(ctx context.Context, config Config, serve func(devices.Config) error) error {
	if config.Spool != nil {
		return serve(devices.Config{Spool: config.Spool, Log: config.Options.Logger})
	}
	processor, err := fleet.Fixes.Connect(ctx, config.Processor, config.Options)
	if err != nil {
		return err
	}
	defer processor.Close()
	var stopwatch remote.Stopwatch
	to := devices.Config{Deliver: processor.Fix, Timed: func(took time.Duration) { stopwatch.Record(took, 1) }, Log: config.Options.Logger}
	if config.Register && config.Master != "" {
		system, err := remote.Connect(ctx, remote.Addresses{Master: config.Master, Processor: config.Processor}, config.Options)
		if err != nil {
			return err
		}
		defer system.Close()
		to.Register = func(ctx context.Context, id fleet.VehicleID) error {
			if _, err := system.Master.DefineVehicle(ctx, &fleet.DefineVehicle{ID: id}); err != nil {
				return err
			}
			return system.Publish(ctx)
		}
	}
	var reporting sync.WaitGroup
	defer reporting.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	reporting.Go(func() { stopwatch.Report(ctx, processor) })
	return serve(to)
}

// tokenFromURL is for devices that can be given only an address.
func tokenFromURL(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.RawQuery, "token=") {
			if token := r.URL.Query().Get("token"); token != "" {
				r = r.Clone(r.Context())
				r.Header.Set("Authorization", "Bearer "+token)
			}
		}
		next.ServeHTTP(w, r)
	})
}
