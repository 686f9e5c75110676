package fabrics

import (
	"cmp"
	"context"
	"net"
	"strconv"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/transport/fabric/kafka"
)

const kafkaPartitions = 4

func kafkaKind() Kind {
	return Kind{Name: "kafka", Driver: kafka.Driver(), Log: true, Find: func() error { return nil }, Start: startKfake}
}

// serveKfake runs franz-go's broker, which has transactions and files, but no replicas.
func serveKfake(ctx context.Context, dir, address string) error {
	_, portText, _ := net.SplitHostPort(address)
	port, err := strconv.Atoi(portText)
	if err != nil {
		return err
	}
	cluster, err := kfake.NewCluster(kfake.Ports(port), kfake.DataDir(dir))
	if err != nil {
		return err
	}
	defer cluster.Close()
	<-ctx.Done()
	return nil
}

type kfakeServer struct{ *launch.Server }

func startKfake(ctx context.Context, group *launch.Group, dir string) (Server, error) {
	address := group.Address()
	server, err := group.StartServer(ctx, "kfake", address, child("kfake", dir, address)...)
	return &kfakeServer{server}, err
}

// Restart stops the broker between two requests, with any transaction still open. kfake logs no intent to commit, as Kafka
// does, so a kill in the middle of a commit can leave a transaction's records committed without its offsets.
func (s *kfakeServer) Restart(ctx context.Context) error { return s.RestartGently(ctx) }

func (s *kfakeServer) connect(ctx context.Context, options ...kgo.Opt) (*kgo.Client, error) {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(s.Address))...)
	if err == nil {
		context.AfterFunc(ctx, client.Close)
	}
	return client, err
}

func (s *kfakeServer) briefly(ctx context.Context, use func(*kgo.Client) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	client, err := s.connect(ctx, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	if err != nil {
		return err
	}
	return use(client)
}

func (s *kfakeServer) Topic(ctx context.Context, name string) (string, error) {
	return "kafka://" + s.Address + "/" + name, s.briefly(ctx, func(client *kgo.Client) error {
		_, err := kadm.NewClient(client).CreateTopic(ctx, kafkaPartitions, 1, map[string]*string{"max.message.bytes": new(strconv.Itoa(MaxBytes))}, name)
		return err
	})
}

func (s *kfakeServer) Discard(ctx context.Context, topic string) error {
	return s.briefly(ctx, func(client *kgo.Client) error {
		admin := kadm.NewClient(client)
		ends, err := admin.ListEndOffsets(ctx, topic)
		if err != nil {
			return err
		}
		deleted, err := admin.DeleteRecords(ctx, ends.Offsets())
		return cmp.Or(err, deleted.Error())
	})
}

func (s *kfakeServer) Remake(ctx context.Context, topic string) error {
	err := s.briefly(ctx, func(client *kgo.Client) error {
		_, err := kadm.NewClient(client).DeleteTopic(ctx, topic)
		return err
	})
	if err == nil {
		_, err = s.Topic(ctx, topic)
	}
	return err
}

func (s *kfakeServer) Append(ctx context.Context, topic string, body []byte) error {
	return s.briefly(ctx, func(client *kgo.Client) error {
		return client.ProduceSync(ctx, &kgo.Record{Topic: topic, Value: body}).FirstErr()
	})
}

func (s *kfakeServer) WhileDown(ctx context.Context, change func() error) error {
	s.Kill()
	if err := change(); err != nil {
		return err
	}
	return s.Start(ctx)
}

func (s *kfakeServer) Consume(ctx context.Context, topic string, handle func([]byte)) error {
	client, err := s.connect(ctx, kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	if err != nil {
		return err
	}
	go func() {
		for ctx.Err() == nil {
			client.PollFetches(ctx).EachRecord(func(r *kgo.Record) { handle(r.Value) })
		}
	}()
	return nil
}

// Produce is idempotent, without transactions. It does not linger, as by default it would for 10 ms.
func (s *kfakeServer) Produce(ctx context.Context, topic string) (Producer, error) {
	client, err := s.connect(ctx, kgo.DefaultProduceTopic(topic), kgo.ProducerLinger(0), kgo.MaxBufferedRecords(2*window))
	life, fail := context.WithCancelCause(ctx)
	confirmed := func(_ *kgo.Record, err error) {
		if err != nil {
			fail(err)
		}
	}
	return func(ctx context.Context, body []byte) error {
		client.Produce(ctx, &kgo.Record{Value: body}, confirmed)
		return context.Cause(life)
	}, err
}
