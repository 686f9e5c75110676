package fabrics

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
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
	return Kind{Name: "nats", Driver: nats.Driver(), Log: true, Find: findNATS, Start: func(ctx context.Context, group *launch.Group, dir string) (Server, error) {
		return StartNATS(ctx, group, dir, natsServers)
	}}
}

func findNATS() error {
	_, err := natsProgram(context.Background())
	return err
}

// natsProgram lets PERF_NATS_SERVER name a server of another version.
func natsProgram(ctx context.Context) (tools.Program, error) {
	if path := os.Getenv("PERF_NATS_SERVER"); path != "" {
		return tools.Program{Path: path}, nil
	}
	return tools.NATS(ctx)
}

// NATSCluster keeps each stream on all of its servers. Their own limit on a message is MaxBytes.
type NATSCluster struct {
	addresses []string
	servers   []*launch.Server
}

// StartNATS starts some servers with JetStream, and waits until they have a leader.
func StartNATS(ctx context.Context, group *launch.Group, dir string, count int, flags ...string) (*NATSCluster, error) {
	program, err := natsProgram(ctx)
	if err != nil {
		return nil, err
	}
	addresses, err := group.Addresses(2 * count)
	if err != nil {
		return nil, err
	}
	c, routes := &NATSCluster{addresses: addresses[:count]}, addresses[count:]
	for i, address := range c.addresses {
		name := fmt.Sprint("nats-", i+1)
		host, port, _ := net.SplitHostPort(address)
		command := []string{program.Path, "--name", name, "--addr", host, "--port", port, "--jetstream", "--store_dir", filepath.Join(dir, name)}
		if count > 1 {
			command = append(command, "--cluster_name", "perf", "--cluster", "nats://"+routes[i], "--routes", "nats://"+strings.Join(routes, ",nats://"))
		}
		server, err := group.StartServer(ctx, name, address, append(command, flags...)...)
		if err != nil {
			return nil, err
		}
		c.servers = append(c.servers, server)
	}
	return c, c.awaitLeader(ctx)
}

func (c *NATSCluster) awaitLeader(ctx context.Context) error {
	return c.Ask(ctx, "a leader of the cluster", func(ctx context.Context, js jetstream.JetStream) error {
		_, err := js.AccountInfo(ctx)
		return err
	})
}

// Ask repeats a request, since a cluster does not answer while it is electing.
func (c *NATSCluster) Ask(ctx context.Context, what string, request func(context.Context, jetstream.JetStream) error) error {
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

func (c *NATSCluster) connect(ctx context.Context, options ...jetstream.JetStreamOpt) (jetstream.JetStream, error) {
	return ConnectNATS(ctx, strings.Join(c.addresses, ","), options...)
}

// ConnectNATS returns a client of one of some servers, which lasts until ctx ends.
func ConnectNATS(ctx context.Context, addresses string, options ...jetstream.JetStreamOpt) (jetstream.JetStream, error) {
	conn, err := natsio.Connect(addresses, natsio.NoReconnect())
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, conn.Close)
	return jetstream.New(conn, options...)
}

// Topic implements Server.
func (c *NATSCluster) Topic(ctx context.Context, name string) (string, error) {
	return "nats://" + strings.Join(c.addresses, ",") + "/" + name, c.Ask(ctx, "stream "+name, func(ctx context.Context, js jetstream.JetStream) error {
		_, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: name, Subjects: []string{name, name + ".>"}, Replicas: len(c.servers), AllowAtomicPublish: true})
		return err
	})
}

// Restart implements Server.
func (c *NATSCluster) Restart(ctx context.Context) error {
	return c.WhileDown(ctx, func() error { return nil })
}

// WhileDown implements logServer.
func (c *NATSCluster) WhileDown(ctx context.Context, change func() error) error {
	for _, server := range c.servers {
		server.Kill()
	}
	if err := change(); err != nil {
		return err
	}
	for _, server := range c.servers {
		if err := server.Start(ctx); err != nil {
			return err
		}
	}
	return c.awaitLeader(ctx)
}

// Leader returns the server that leads a stream, and its address.
func (c *NATSCluster) Leader(ctx context.Context, name string) (leader *launch.Server, address string, err error) {
	err = c.Ask(ctx, "the leader of "+name, func(ctx context.Context, js jetstream.JetStream) error {
		stream, err := js.Stream(ctx, name)
		if err != nil {
			return err
		}
		for i, server := range c.servers {
			if len(c.servers) == 1 || server.Name == stream.CachedInfo().Cluster.Leader {
				leader, address = server, c.addresses[i]
				return nil
			}
		}
		return errors.New("it has none")
	})
	return leader, address, err
}

// Discard implements logServer.
func (c *NATSCluster) Discard(ctx context.Context, topic string) error {
	return c.Ask(ctx, "a purge", func(ctx context.Context, js jetstream.JetStream) error {
		stream, err := js.Stream(ctx, topic)
		if err != nil {
			return err
		}
		return stream.Purge(ctx)
	})
}

// Remake implements logServer.
func (c *NATSCluster) Remake(ctx context.Context, topic string) error {
	err := c.Ask(ctx, "a deletion", func(ctx context.Context, js jetstream.JetStream) error {
		err := js.DeleteStream(ctx, topic)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			return nil
		}
		return err
	})
	if err == nil {
		_, err = c.Topic(ctx, topic)
	}
	return err
}

// Append implements logServer.
func (c *NATSCluster) Append(ctx context.Context, topic string, body []byte) error {
	id := jetstream.WithMsgID(rand.Text()) // since Ask may repeat it
	return c.Ask(ctx, "a publish", func(ctx context.Context, js jetstream.JetStream) error {
		_, err := js.Publish(ctx, topic, body, id)
		return err
	})
}

// Consume implements Server.
func (c *NATSCluster) Consume(ctx context.Context, topic string, handle func([]byte)) error {
	js, err := c.connect(ctx)
	if err != nil {
		return err
	}
	return ConsumeNATS(ctx, js, topic, handle, jetstream.PullMaxMessages(4096))
}

// ConsumeNATS passes a stream's messages to handle, in order, until ctx ends. It returns once it is subscribed.
func ConsumeNATS(ctx context.Context, js jetstream.JetStream, topic string, handle func([]byte), options ...jetstream.PullConsumeOpt) error {
	consumer, err := js.OrderedConsumer(ctx, topic, jetstream.OrderedConsumerConfig{})
	if err != nil {
		return err
	}
	consuming, err := consumer.Consume(func(m jetstream.Msg) { handle(m.Data()) }, options...)
	if err == nil {
		context.AfterFunc(ctx, consuming.Stop)
	}
	return err
}

// Produce implements Server.
func (c *NATSCluster) Produce(ctx context.Context, topic string) (Producer, error) {
	life, fail := context.WithCancelCause(ctx)
	js, err := c.connect(ctx, jetstream.WithPublishAsyncErrHandler(func(_ jetstream.JetStream, _ *natsio.Msg, err error) { fail(err) }))
	return func(_ context.Context, body []byte) error {
		_, err := js.PublishAsync(topic, body, jetstream.WithStallWait(time.Minute))
		return cmp.Or(err, context.Cause(life))
	}, err
}
