// Package redis runs the job on Redis: a Lua function on a primary, an
// append-only file on it and on its replica, and WAIT before each ack.
package redis

import (
	"context"
	_ "embed" // for the function library
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/tandem-platform/tandem/apps/geofence/workload"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/perf/internal/peer"
	"github.com/tandem-platform/tandem/perf/internal/tools"
)

//go:embed geofence.lua
var library string

const (
	// WAIT blocks its connection, so others keep the primary busy meanwhile.
	connectionCount = 2
	window          = 1 << 13
)

// System is Redis.
type System struct {
	FixesPerCall int // at most; Lua can unpack only a few thousand

	server string
}

// Prepare implements peer.Peer.
func (s *System) Prepare(ctx context.Context, _ string) (version string, err error) {
	server, err := tools.Redis(ctx)
	s.server = server.Path
	return server.Version, err
}

// Deploy implements peer.Peer.
func (s *System) Deploy(ctx context.Context, b *peer.Bench) (d peer.Deployment, err error) {
	primary, replica := b.Group.Address(), b.Group.Address()
	if d.Primary, err = s.startServer(b, "primary", primary); err != nil {
		return d, err
	}
	admin, err := dial(ctx, primary) // first, since a replica that is refused waits a second
	if err != nil {
		return d, err
	}
	host, port, _ := net.SplitHostPort(primary)
	if _, err := s.startServer(b, "replica", replica, "--replicaof", host, port); err != nil {
		return d, err
	}
	if err := define(admin, b.Plan); err != nil {
		return d, fmt.Errorf("defining the fleet: %w", err)
	}
	// On the primary, a reader could see an alert that a failover then takes back.
	alerts, err := dial(ctx, replica)
	if err != nil {
		return d, err
	}
	b.Go(func() error { return readAlerts(alerts, b) })
	for connection := range connectionCount {
		c, err := dial(ctx, primary)
		if err != nil {
			return d, err
		}
		d.Connections = append(d.Connections, s.sender(c, func(count int) { b.Acked(connection, count) }))
	}
	d.Window = window
	return d, nil
}

func (s *System) startServer(b *peer.Bench, name, address string, flags ...string) (*launch.Process, error) {
	dir := filepath.Join(b.Dir, name)
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(address)
	log := func(line []byte) { fmt.Fprintf(b.Log, "%s: %s\n", name, line) }
	return b.Group.Start(name, log, s.server, append([]string{
		"--bind", host, "--port", port, "--dir", dir, "--loglevel", "warning",
		"--appendonly", "yes", "--appendfsync", "everysec", "--save", "", "--repl-diskless-sync-delay", "0",
	}, flags...)...)
}

func define(c *conn, plan *workload.Plan) error {
	const vehiclesPerCall = 1000
	c.queue([]string{"FUNCTION", "LOAD", library})
	if err := c.commit(); err != nil { // the replica's first sync, while there is nothing to copy
		return err
	}
	for number, route := range plan.Routes() {
		c.queue([]string{"FCALL", "define_route", "1", "routes", strconv.Itoa(number)}, peer.AppendRoute(nil, route.Rule))
	}
	var vehicles []byte
	for id, route := range plan.Vehicles() {
		vehicles = peer.AppendVehicle(vehicles, id, route)
	}
	for some := range slices.Chunk(vehicles, vehiclesPerCall*peer.VehicleBytes) {
		c.queue([]string{"FCALL", "define_vehicles", "1", "vehicles"}, some)
	}
	return c.commit()
}

// sender pipelines all the fixes that it is given, with one WAIT behind them.
func (s *System) sender(c *conn, acked func(count int)) peer.Send {
	call := []string{"FCALL", "on_fixes", "3", "vehicles", "routes", "alerts"}
	return func(_ context.Context, fixes []byte) error {
		for some := range slices.Chunk(fixes, s.FixesPerCall*peer.FixBytes) {
			c.queue(call, some)
		}
		if err := c.commit(); err != nil {
			return err
		}
		acked(len(fixes) / peer.FixBytes)
		return nil
	}
}

func readAlerts(c *conn, b *peer.Bench) error {
	for last := "0"; ; {
		streams, err := c.call("XREAD", "BLOCK", "0", "STREAMS", "alerts", last)
		if err != nil {
			return fmt.Errorf("reading alerts: %w", err)
		}
		for _, entry := range streams.items[0].items[1].items {
			id, fields := entry.items[0], entry.items[1]
			b.Alerted(fields.items[1].text)
			last = string(id.text)
		}
	}
}
