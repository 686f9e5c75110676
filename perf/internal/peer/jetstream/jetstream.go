// Package jetstream runs the job on NATS JetStream: a stream of fixes, a stream
// of alerts, and between them a worker that consumes, publishes and acks.
package jetstream

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/perf/internal/fabrics"
	"github.com/tandem-platform/tandem/perf/internal/peer"
	"github.com/tandem-platform/tandem/perf/internal/tools"
)

const (
	// A server drops publishes when too many are queued for a stream.
	messagesInFlight = 1 << 12
	fixesInFlight    = 1 << 16

	// Each stream has one subject, of its own name.
	fixesStream  = "fixes"
	alertsStream = "alerts"

	// On this plain subject the worker says how many more fixes it has acked.
	// Its first message, of none, says that it is ready.
	progressSubject = "progress"
)

// System is JetStream. Its worker is this program's "jetstream-worker".
type System struct {
	Replicas        int // of each stream; there are as many servers
	FixesPerMessage int // at most
}

// Prepare implements peer.Peer.
func (s *System) Prepare(ctx context.Context, _ string) (version string, err error) {
	server, err := tools.NATS(ctx)
	return server.Version, err
}

// Deploy implements peer.Peer.
func (s *System) Deploy(ctx context.Context, b *peer.Bench) (d peer.Deployment, err error) {
	cluster, err := fabrics.StartNATS(ctx, b.Group, b.Dir, s.Replicas)
	if err != nil {
		return d, err
	}
	if err := s.createStreams(ctx, cluster); err != nil {
		return d, err
	}
	leader, address, err := cluster.Leader(ctx, fixesStream)
	if err != nil {
		return d, err
	}
	// Clients that connect to the leader save a hop.
	client, err := connect(ctx, address, b.Fail)
	if err != nil {
		return d, err
	}
	if err := fabrics.ConsumeNATS(ctx, client, alertsStream, b.Alerted); err != nil {
		return d, fmt.Errorf("consuming alerts: %w", err)
	}
	if err := s.startWorker(ctx, client.Conn(), address, b); err != nil {
		return d, fmt.Errorf("starting the worker: %w", err)
	}
	window := min(fixesInFlight, messagesInFlight*s.FixesPerMessage)
	return peer.Deployment{Primary: leader.Process, Window: window, Connections: []peer.Send{s.publisher(client)}}, nil
}

func (s *System) createStreams(ctx context.Context, cluster *fabrics.NATSCluster) error {
	return cluster.Ask(ctx, "the streams", func(ctx context.Context, client js.JetStream) error {
		_, noAlerts := client.CreateStream(ctx, js.StreamConfig{Name: alertsStream, Storage: js.FileStorage, Replicas: s.Replicas})
		_, noFixes := client.CreateStream(ctx, js.StreamConfig{Name: fixesStream, Storage: js.FileStorage, Replicas: s.Replicas})
		return errors.Join(noAlerts, noFixes)
	})
}

// connect returns a client that lasts until ctx ends. It tells fail of a publish that was not stored.
func connect(ctx context.Context, address string, fail func(error)) (js.JetStream, error) {
	notStored := func(_ js.JetStream, m *nats.Msg, err error) { fail(fmt.Errorf("publishing to %s: %w", m.Subject, err)) }
	return fabrics.ConnectNATS(ctx, address, js.WithPublishAsyncMaxPending(2*messagesInFlight), js.WithPublishAsyncErrHandler(notStored))
}

func (s *System) startWorker(ctx context.Context, conn *nats.Conn, address string, b *peer.Bench) error {
	ready := pace.NewSignal()
	_, err := conn.Subscribe(progressSubject, func(m *nats.Msg) {
		if count := binary.BigEndian.Uint32(m.Data); count > 0 {
			b.Acked(0, int(count))
		} else {
			ready.Notify()
		}
	})
	if err != nil {
		return err
	}
	if err := conn.Flush(); err != nil {
		return err
	}
	if _, err := b.Group.Start("worker", nil, launch.Self(), "jetstream-worker", address, strconv.Itoa(b.Vehicles), strconv.Itoa(b.Routes)); err != nil {
		return err
	}
	return ready.Wait(ctx)
}

// publisher publishes without waiting, unless messages can hold several fixes:
// then it waits for each batch to be stored, so that the next one fills them.
// Fixes need no message ids, since the worker ignores a repeat as stale.
func (s *System) publisher(client js.JetStream) peer.Send {
	return func(ctx context.Context, fixes []byte) (err error) {
		var last js.PubAckFuture
		for some := range slices.Chunk(fixes, s.FixesPerMessage*peer.FixBytes) {
			if last, err = client.PublishAsync(fixesStream, bytes.Clone(some)); err != nil {
				return err
			}
		}
		if s.FixesPerMessage == 1 {
			return nil
		}
		return stored(ctx, last)
	}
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
