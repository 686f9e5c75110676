package mqtt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	paho "github.com/eclipse/paho.mqtt.golang"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/fabric"
)

const maxUnconfirmed = 1024

type writer struct {
	*connection
	broker *broker
	tokens []paho.Token
}

func (b *broker) NewWriter(ctx context.Context, publisher string) (fabric.Writer, error) {
	if strings.ContainsAny(b.Topic, "+#") {
		return nil, errors.New("a topic with + or # can only be read")
	}
	c, err := b.connect(ctx, b.clientID("pub", publisher), nil)
	if err != nil {
		return nil, err
	}
	return &writer{connection: c, broker: b}, nil
}

func (w *writer) Tail() transport.Position { return transport.Position{} }

func (w *writer) Write(ctx context.Context, messages []fabric.Outgoing) (held int, err error) {
	defer context.AfterFunc(ctx, w.Close)() // Publish takes no context
	w.tokens = w.tokens[:0]
	for _, m := range messages[:min(len(messages), maxUnconfirmed)] {
		// MQTT 3.1.1 has no way to ask for a broker's limit, or for the broker to refuse.
		if len(m.Body) > w.broker.maxBytes {
			err = fmt.Errorf("%w: it has %d bytes, and max-bytes is %d", fabric.ErrTooLarge, len(m.Body), w.broker.maxBytes)
			break
		}
		// After a failure, paho may still be reading the body.
		token := w.client.Publish(w.broker.Topic, atLeastOnce, false, bytes.Clone(m.Body))
		w.tokens = append(w.tokens, token)
		if token.Error() != nil {
			break // no later message may get past one that was not sent
		}
	}
	for i, token := range w.tokens {
		if err := w.await(ctx, token); err != nil {
			return i, err
		}
	}
	return len(w.tokens), err
}
