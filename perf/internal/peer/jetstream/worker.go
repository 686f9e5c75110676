package jetstream

import (
	"context"
	"encoding/binary"
	"strconv"
	"time"

	js "github.com/nats-io/nats.go/jetstream"

	"github.com/tandem-platform/tandem/apps/geofence/workload"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/perf/internal/peer"
)

// worker handles messages on the client's goroutine, and acks them on its own,
// so that it never stops consuming to wait for an alert to be stored.
type worker struct {
	client    js.JetStream
	processor *peer.Processor
	handled   chan handled
}

// handled is a message that can be acked once its alerts, if any, are stored.
type handled struct {
	message js.Msg
	alerts  js.PubAckFuture
}

// Work runs the worker, for the server at address, until ctx ends.
func Work(ctx context.Context, address string, plan *workload.Plan) (err error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	w := worker{processor: peer.NewProcessor(plan), handled: make(chan handled, 2*messagesInFlight)}
	if w.client, err = connect(ctx, address, fail); err != nil {
		return err
	}
	var consumer js.Consumer
	err = launch.Await(ctx, "the consumer", func(ctx context.Context) (err error) {
		ctx, cancel := context.WithTimeout(ctx, time.Second) // a cluster does not answer while it is electing
		defer cancel()
		// One ack covers a whole batch, and the generator's window bounds what is pending.
		consumer, err = w.client.CreateConsumer(ctx, fixesStream, js.ConsumerConfig{Durable: "worker", AckPolicy: js.AckAllPolicy, MaxAckPending: -1})
		return err
	})
	if err != nil {
		return err
	}
	consuming, err := consumer.Consume(func(m js.Msg) {
		if err := w.handle(m); err != nil {
			fail(err)
		}
	}, js.PullMaxMessages(messagesInFlight))
	if err != nil {
		return err
	}
	defer consuming.Stop()
	for err = w.report(0); err == nil; {
		err = w.ackBatch(ctx)
	}
	return err
}

func (w *worker) handle(m js.Msg) error {
	h := handled{message: m}
	if alerts := w.processor.Process(nil, m.Data()); len(alerts) > 0 {
		metadata, err := m.Metadata()
		if err != nil {
			return err
		}
		// The id lets the stream drop alerts that a restarted worker raises again.
		id := js.WithMsgID(strconv.FormatUint(metadata.Sequence.Stream, 10))
		if h.alerts, err = w.client.PublishAsync(alertsStream, alerts, id); err != nil {
			return err
		}
	}
	w.handled <- h
	return nil
}

// ackBatch waits for a handled message, and acks it with all that are behind it by then.
func (w *worker) ackBatch(ctx context.Context) error {
	h, err := pace.Receive(ctx, w.handled)
	if err != nil {
		return err
	}
	fixes := 0
	for behind := len(w.handled); ; behind-- {
		fixes += len(h.message.Data()) / peer.FixBytes
		if h.alerts != nil {
			if err := stored(ctx, h.alerts); err != nil {
				return err
			}
		}
		if behind == 0 {
			break
		}
		h = <-w.handled
	}
	if err := h.message.Ack(); err != nil {
		return err
	}
	return w.report(fixes)
}

func (w *worker) report(fixes int) error {
	return w.client.Conn().Publish(progressSubject, binary.BigEndian.AppendUint32(nil, uint32(fixes)))
}
