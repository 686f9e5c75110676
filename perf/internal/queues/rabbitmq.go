package queues

import (
	"context"
	"errors"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/perf/internal/fabrics"
)

type rabbit struct {
	*launch.Server
	queueType string
}

func startRabbit(queueType string) func(context.Context, *site) (broker, error) {
	return func(ctx context.Context, s *site) (broker, error) {
		server, err := fabrics.StartRabbit(ctx, s.group, s.dir)
		return rabbit{server, queueType}, err
	}
}

func (r rabbit) open(ctx context.Context, queue string) (*amqp.Channel, error) {
	socket, err := dial(ctx, r.Address)
	if err != nil {
		return nil, err
	}
	connection, err := amqp.Open(socket.Conn, amqp.Config{Vhost: "/", SASL: []amqp.Authentication{&amqp.PlainAuth{Username: "guest", Password: "guest"}}})
	if err != nil {
		return nil, err
	}
	channel, err := connection.Channel()
	if err == nil {
		_, err = channel.QueueDeclare(queue, true, false, false, false, amqp.Table{"x-queue-type": r.queueType})
	}
	return channel, err
}

func (r rabbit) produce(ctx context.Context, queue string) (func([]byte) error, error) {
	channel, err := r.open(ctx, queue)
	if err != nil {
		return nil, err
	}
	return func(body []byte) error {
		confirmation, err := channel.PublishWithDeferredConfirm("", queue, false, false, amqp.Publishing{DeliveryMode: amqp.Persistent, Body: body})
		if err == nil && !confirmation.Wait() {
			err = errors.New("a message was not confirmed")
		}
		return err
	}, channel.Confirm(false)
}

func (r rabbit) consume(ctx context.Context, queue string, handle func([]byte)) (func() error, error) {
	channel, err := r.open(ctx, queue)
	if err != nil {
		return nil, err
	} else if err := channel.Qos(1, 0, false); err != nil {
		return nil, err
	}
	deliveries, err := channel.Consume(queue, "", false, false, false, false, nil)
	return func() error {
		for d := range deliveries {
			handle(d.Body)
			if err := d.Ack(false); err != nil {
				return err
			}
		}
		return amqp.ErrClosed
	}, err
}
