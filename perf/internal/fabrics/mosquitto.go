package fabrics

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"

	paho "github.com/eclipse/paho.mqtt.golang"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/internal/testservers/mosquitto"
	"github.com/tandem-platform/tandem/transport/fabric/mqtt"
)

func mosquittoKind() Kind {
	return Kind{Name: "mqtt", Driver: mqtt.Driver(), Find: mosquitto.Find, Start: func(ctx context.Context, group *launch.Group, dir string) (Server, error) {
		broker, err := mosquitto.Start(ctx, group, dir, "allow_anonymous true", fmt.Sprint("message_size_limit ", MaxBytes))
		return &mosquittoServer{Broker: broker}, err
	}}
}

type mosquittoServer struct {
	*mosquitto.Broker
	producers atomic.Int64
}

// Topic makes the session of the topic's reader, since a broker keeps messages only for sessions.
func (s *mosquittoServer) Topic(ctx context.Context, name string) (string, error) {
	client, err := s.connect(ctx, paho.NewClientOptions().SetClientID(name).SetCleanSession(false))
	if err != nil {
		return "", err
	}
	defer client.Disconnect(1000)
	return fmt.Sprintf("mqtt://%s/%s?client-id=%[2]s&max-bytes=%d", s.Address, name, MaxBytes), awaitToken(ctx, client.Subscribe(name, 1, nil))
}

func (s *mosquittoServer) connect(ctx context.Context, options *paho.ClientOptions) (paho.Client, error) {
	client := paho.NewClient(options.AddBroker("tcp://" + s.Address).SetLogger(slog.New(slog.DiscardHandler)))
	context.AfterFunc(ctx, func() { client.Disconnect(0) })
	return client, awaitToken(ctx, client.Connect())
}

func awaitToken(ctx context.Context, token paho.Token) error {
	_, err := pace.Receive(ctx, token.Done())
	return cmp.Or(err, token.Error())
}

func (s *mosquittoServer) Consume(ctx context.Context, topic string, handle func([]byte)) error {
	_, err := s.connect(ctx, paho.NewClientOptions().SetClientID(topic).SetCleanSession(false).
		SetDefaultPublishHandler(func(_ paho.Client, m paho.Message) { handle(m.Payload()) }))
	return err
}

func (s *mosquittoServer) Produce(ctx context.Context, topic string) (Producer, error) {
	client, err := s.connect(ctx, paho.NewClientOptions().SetClientID(fmt.Sprint("producer-", s.producers.Add(1))).SetAutoReconnect(false))
	return windowed(func(_ context.Context, body []byte) (confirmation, error) {
		token := client.Publish(topic, 1, false, body)
		return func(ctx context.Context) error { return awaitToken(ctx, token) }, nil
	}), err
}
