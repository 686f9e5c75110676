package fabrics

import (
	"context"
	"fmt"

	gonsq "github.com/nsqio/go-nsq"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/testservers/nsqd"
	"github.com/tandem-platform/tandem/transport/fabric/nsq"
)

// NSQ is a cluster of three nsqds.
func NSQ() Kind {
	return Kind{Name: "nsq", Driver: nsq.Driver(), Unordered: true, Find: nsqd.Find, Start: func(ctx context.Context, group *launch.Group, dir string) (Server, error) {
		cluster, err := nsqd.Start(ctx, group, dir, 3, fmt.Sprint("--max-msg-size=", MaxBytes))
		return nsqServer{cluster}, err
	}}
}

type nsqServer struct{ *nsqd.Cluster }

func (s nsqServer) Topic(ctx context.Context, name string) (string, error) {
	return fmt.Sprintf("nsq://%s/%s?lookupd=true&channel=%[2]s&timeout-ms=2000", s.Lookupd, name), s.Create(ctx, name, name)
}

// Restart uses SIGTERM. Killed, an nsqd loses what it has confirmed and not yet written.
func (s nsqServer) Restart(ctx context.Context) error {
	for _, d := range s.Daemons {
		if err := d.RestartGently(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s nsqServer) Consume(ctx context.Context, topic string, handle func([]byte)) error {
	config := gonsq.NewConfig()
	config.MaxInFlight, config.MaxAttempts = 2500*len(s.Daemons), 0
	config.OutputBufferSize = -1 // as the driver has it, or a lone message would wait
	consumer, err := gonsq.NewConsumer(topic, topic, config)
	if err != nil {
		return err
	}
	consumer.SetLoggerLevel(gonsq.LogLevelMax)
	consumer.AddHandler(gonsq.HandlerFunc(func(m *gonsq.Message) error {
		handle(m.Body)
		return nil
	}))
	context.AfterFunc(ctx, consumer.Stop)
	return consumer.ConnectToNSQLookupd(s.Lookupd)
}

func (s nsqServer) Produce(ctx context.Context, topic string) (Producer, error) {
	producer, err := gonsq.NewProducer(s.Daemons[0].Address, gonsq.NewConfig())
	if err != nil {
		return nil, err
	}
	producer.SetLoggerLevel(gonsq.LogLevelMax)
	context.AfterFunc(ctx, producer.Stop)
	return batched(ctx, func(bodies [][]byte) error { return producer.MultiPublish(topic, bodies) }), nil
}
