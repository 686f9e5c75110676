package jetstream

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/perf/internal/peer"
)

// Each stream has one subject, of its own name.
const (
	fixesStream  = "fixes"
	alertsStream = "alerts"
)

type server struct {
	*launch.Process
	address string
}

// startServers starts a server for each replica, and returns them by name.
func (s *System) startServers(b *peer.Bench) (map[string]server, error) {
	addresses, err := b.Group.Addresses(2 * s.Replicas)
	if err != nil {
		return nil, err
	}
	clients, routes := addresses[:s.Replicas], addresses[s.Replicas:]
	servers := map[string]server{}
	for i, address := range clients {
		name := serverName(i)
		host, port, _ := net.SplitHostPort(address)
		args := []string{"--name", name, "--addr", host, "--port", port, "--jetstream", "--store_dir", filepath.Join(b.Dir, name)}
		if s.Replicas > 1 {
			args = append(args, "--cluster_name", "perf", "--cluster", "nats://"+routes[i], "--routes", "nats://"+strings.Join(routes, ",nats://"))
		}
		process, err := b.Group.Start(name, nil, s.server, args...)
		if err != nil {
			return nil, err
		}
		servers[name] = server{process, address}
	}
	return servers, nil
}

func serverName(i int) string { return fmt.Sprint("nats-", i+1) }

// createStreams returns the server that leads the stream of fixes.
func createStreams(ctx context.Context, servers map[string]server) (leader server, err error) {
	leader = servers[serverName(0)]
	client, err := connect(ctx, leader.address, nil)
	if err != nil {
		return leader, err
	}
	defer client.Conn().Close()
	for _, name := range []string{alertsStream, fixesStream} {
		err := retry(ctx, "the stream of "+name, func(ctx context.Context) error {
			stream, err := client.CreateStream(ctx, js.StreamConfig{Name: name, Storage: js.FileStorage, Replicas: len(servers)})
			if err != nil || len(servers) == 1 {
				return err
			}
			var elected bool
			if leader, elected = servers[stream.CachedInfo().Cluster.Leader]; !elected {
				return fmt.Errorf("it has no leader among %d servers", len(servers))
			}
			return nil
		})
		if err != nil {
			return leader, err
		}
	}
	return leader, nil
}

// retry is for requests that go unanswered while a cluster is still electing.
func retry(ctx context.Context, what string, request func(context.Context) error) error {
	return launch.Await(ctx, what, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		return request(ctx)
	})
}

// connect returns a client that lasts until ctx ends. It tells fail of a publish that was not stored.
func connect(ctx context.Context, address string, fail func(error)) (js.JetStream, error) {
	var conn *nats.Conn
	err := launch.Await(ctx, address, func(context.Context) (err error) {
		conn, err = nats.Connect("nats://"+address, nats.NoReconnect())
		return err
	})
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, conn.Close)
	options := []js.JetStreamOpt{js.WithPublishAsyncMaxPending(2 * messagesInFlight)}
	if fail != nil {
		options = append(options, js.WithPublishAsyncErrHandler(func(_ js.JetStream, m *nats.Msg, err error) {
			fail(fmt.Errorf("publishing to %s: %w", m.Subject, err))
		}))
	}
	return js.New(conn, options...)
}

// stored waits for the server's answer to a publish.
func stored(ctx context.Context, publish js.PubAckFuture) error {
	select {
	case <-publish.Ok():
		return nil
	case err := <-publish.Err():
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
