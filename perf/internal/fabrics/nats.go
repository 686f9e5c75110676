package fabrics

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"time"

	natsio "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/perf/internal/tools"
	"github.com/tandem-platform/tandem/transport/fabric/nats"
)

const natsServers = 3

func natsKind() Kind {
	return Kind{Name: "nats", Driver: nats.Driver(), Log: true, Start: startNATS, Find: func() error {
		_, err := tools.NATS(context.Background())
		return err
	}}
}

// natsCluster keeps each stream on all of its servers. Their own limit on a message is MaxBytes.
type natsCluster struct {
	group           *launch.Group
	program, dir    string
	clients, routes []string
	processes       [natsServers]*launch.Process
}

func startNATS(ctx context.Context, group *launch.Group, dir string) (Server, error) {
	program, err := tools.NATS(ctx)
	if err != nil {
		return nil, err
	}
	addresses, err := group.Addresses(2 * natsServers)
	if err != nil {
		return nil, err
	}
	c := &natsCluster{group: group, program: program.Path, dir: dir, clients: addresses[:natsServers], routes: addresses[natsServers:]}
	return c, c.start(ctx)
}

func (c *natsCluster) start(ctx context.Context) (err error) {
	for i, address := range c.clients {
		name := fmt.Sprint("nats-", i+1)
		host, port, _ := net.SplitHostPort(address)
		c.processes[i], err = c.group.Start(name, nil, c.program,
			"--name", name, "--addr", host, "--port", port, "--jetstream", "--store_dir", filepath.Join(c.dir, name),
			"--cluster_name", "fabrics", "--cluster", "nats://"+c.routes[i], "--routes", "nats://"+strings.Join(c.routes, ",nats://"))
		if err != nil {
			return err
		}
	}
	return c.ask(ctx, "a leader of the cluster", func(ctx context.Context, js jetstream.JetStream) error {
		_, err := js.AccountInfo(ctx)
		return err
	})
}

// ask repeats a request, since a cluster does not answer while it is electing.
func (c *natsCluster) ask(ctx context.Context, what string, request func(context.Context, jetstream.JetStream) error) error {
	return launch.Await(ctx, what, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		js, err := c.connect(ctx)
		if err != nil {
			return err
		}
		return request(ctx, js)
	})
}

func (c *natsCluster) connect(ctx context.Context, options ...jetstream.JetStreamOpt) (jetstream.JetStream, error) {
	conn, err := natsio.Connect("nats://"+strings.Join(c.clients, ",nats://"), natsio.NoReconnect())
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, conn.Close)
	return jetstream.New(conn, options...)
}

func (c *natsCluster) Topic(ctx context.Context, name string) (string, error) {
	return "nats://" + strings.Join(c.clients, ",") + "/" + name, c.ask(ctx, "stream "+name, func(ctx context.Context, js jetstream.JetStream) error {
		_, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: name, Subjects: []string{name, name + ".>"}, Replicas: natsServers, AllowAtomicPublish: true})
		return err
	})
}

func (c *natsCluster) Restart(ctx context.Context) error {
	for _, p := range c.processes {
		p.Kill()
	}
	return c.start(ctx)
}

// killLeader kills the server that leads a stream, and leaves it down.
func (c *natsCluster) killLeader(ctx context.Context, topic string) error {
	return c.ask(ctx, "the leader of "+topic, func(ctx context.Context, js jetstream.JetStream) error {
		stream, err := js.Stream(ctx, topic)
		if err != nil {
			return err
		}
		for _, p := range c.processes {
			if p.Name == stream.CachedInfo().Cluster.Leader {
				p.Kill()
				return nil
			}
		}
		return errors.New("it has none")
	})
}

func (c *natsCluster) Discard(ctx context.Context, topic string) error {
	return c.ask(ctx, "a purge", func(ctx context.Context, js jetstream.JetStream) error {
		stream, err := js.Stream(ctx, topic)
		if err != nil {
			return err
		}
		return stream.Purge(ctx)
	})
}

func (c *natsCluster) Consume(ctx context.Context, topic string, handle func([]byte)) error {
	js, err := c.connect(ctx)
	if err != nil {
		return err
	}
	consumer, err := js.OrderedConsumer(ctx, topic, jetstream.OrderedConsumerConfig{})
	if err != nil {
		return err
	}
	consuming, err := consumer.Consume(func(m jetstream.Msg) { handle(m.Data()) }, jetstream.PullMaxMessages(4096))
	if err == nil {
		context.AfterFunc(ctx, consuming.Stop)
	}
	return err
}

type natsProducer struct {
	js       jetstream.JetStream
	subject  string
	failures chan error
}

func (c *natsCluster) Produce(ctx context.Context, topic string) (_ Producer, err error) {
	p := &natsProducer{subject: topic, failures: make(chan error, 1)}
	p.js, err = c.connect(ctx, jetstream.WithPublishAsyncErrHandler(func(_ jetstream.JetStream, _ *natsio.Msg, err error) { offer(p.failures, err) }))
	return p, err
}

func (p *natsProducer) Send(_ context.Context, body []byte) error {
	_, err := p.js.PublishAsync(p.subject, body, jetstream.WithStallWait(time.Minute))
	return err
}

func (p *natsProducer) Flush(ctx context.Context) error {
	select {
	case <-p.js.PublishAsyncComplete():
	case <-ctx.Done():
	}
	return errors.Join(context.Cause(ctx), poll(p.failures))
}
